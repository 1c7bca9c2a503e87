// node docs/examples/discovery.js 127.0.0.1:8848
import { MusterClient } from "muster-registry/client";

const servers = process.argv[2];
const provider = new MusterClient({ servers, appName: "orders" });
const consumer = new MusterClient({ servers, appName: "shop" });

await provider.naming.register("orders", { ip: "127.0.0.1", port: 8080, metadata: { zone: "a" } });

await new Promise((resolve, reject) => {
  const onChange = ({ added, removed }) => {
    for (const { ip, port } of added) console.log(`added ${ip}:${port}`);
    for (const { ip, port } of removed) console.log(`removed ${ip}:${port}`);
    if (added.length > 0) resolve();
  };
  consumer.naming.subscribe("orders", onChange).catch(reject);
});

// This is answered from memory, so it is cheap enough for every request and works while the servers are down.
const { ip, port, metadata } = await consumer.naming.choose("orders");
console.log(`calling ${ip}:${port} in zone ${metadata.zone}`);

await consumer.close();
await provider.close();
