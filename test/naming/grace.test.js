import assert from "node:assert/strict";
import { adminAt } from "../events/support.js";
import { eventually } from "../support/eventually.js";
import { addressesOf, nodeSuite, service } from "../support/naming.js";

const test = nodeSuite("grace, on a real node", { graceMs: 0 });

test("the Python SDK's instances outlast the grace of another's", async ({ server, connect }) => {
  const orders = service("orders");
  for (const [port, language] of ["Python", "Java"].entries()) {
    const provider = await connect({ clientVersion: `Nacos-${language}-Client:v3.2.0` });
    await provider.register(orders, { ip: "127.0.0.1", port: 8000 + port });
    await adminAt(server).incidents.disconnect(provider.id);
  }
  const consumer = await connect();
  await eventually(async () =>
    assert.deepEqual(addressesOf(await consumer.query(orders)), ["127.0.0.1:8000"]),
  );
});

test.run();
