// node docs/examples/configuration.js 127.0.0.1:8848
import { MusterClient } from "muster-registry/client";

const client = new MusterClient({ servers: process.argv[2] });
await client.config.publish("shop.json", '{"limit":10}', { type: "json" });

const raised = new Promise((resolve, reject) => {
  const onConfig = (config) => {
    const { limit } = JSON.parse(config?.content ?? "{}");
    if (limit > 10) resolve(limit);
  };
  client.config.listen("shop.json", onConfig).catch(reject);
});

// Change it only if nobody else has since it was read.
for (let isStored = false; !isStored; ) {
  const { content, md5 } = await client.config.get("shop.json");
  const limit = JSON.parse(content).limit + 1;
  isStored = await client.config.compareAndSet("shop.json", md5, JSON.stringify({ limit }));
}

console.log(`the limit is now ${await raised}`);
await client.close();
