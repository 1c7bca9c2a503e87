import assert from "node:assert/strict";
import { LeanTransport } from "#src/load/lean-transport.js";
import { inParallel } from "#src/load/waiting.js";
import { times } from "#src/load/workload.js";
import { eventually } from "../support/eventually.js";
import { nodeSuite, service } from "../support/naming.js";
import { metric } from "../support/server.js";

const test = nodeSuite("more subscriptions than one turn takes");

test("a change reaches every subscriber of a service", async ({ connect }) => {
  const subscribers = [];
  await inParallel(times(260, Number), async () => {
    const subscriber = await connect({ carrier: LeanTransport });
    subscribers.push(subscriber);
    await subscriber.subscribe(service("orders"));
    await subscriber.pushed([]);
  });
  await subscribers[0].register(service("orders"), { ip: "127.0.0.1", port: 1 });
  await Promise.all(subscribers.map((subscriber) => subscriber.pushed(["127.0.0.1:1"])));
});

test("all of a connection's subscriptions end with it", async ({ server, connect }) => {
  const gateway = await connect({ lane: true });
  await inParallel(times(1100, String), (name) => gateway.subscribe(service(name)));
  await gateway.close();
  await eventually(async () => assert.equal(await metric(server, "muster_subscriptions"), 0));
});

test.run();
