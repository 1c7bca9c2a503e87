import * as assert from "uvu/assert";
import { decodeMessage, encodeMessage } from "#src/client/messages.js";
import { Transport } from "#src/client/transport.js";
import { SDK_METHODS } from "#src/wire/payload.js";
import { eventually } from "../support/eventually.js";
import { nodeSuite, service } from "../support/naming.js";
import { metric } from "../support/server.js";

const at = (port, fields) => ({ ip: "127.0.0.1", port, ...fields });
const test = nodeSuite("pushes", { acceptors: 2 });

test("a subscriber is pushed each change, and a provider that leaves goes at once", async ({ connect }) => {
  const [provider, subscriber] = [await connect(), await connect()];
  assert.equal((await subscriber.subscribe(service("orders"))).hosts, []);
  await provider.register(service("orders"), at(1));
  await subscriber.pushed(["127.0.0.1:1"]);
  await provider.registerBatch(service("orders"), [at(1), at(2)]);
  await subscriber.pushed(["127.0.0.1:1", "127.0.0.1:2"]);
  await provider.close();
  await subscriber.pushed([]);
});

test("a new subscription, a repeated registration and an ended subscription push nothing to others", async ({
  connect,
}) => {
  const [provider, first, second, leaver] = [
    await connect(),
    await connect(),
    await connect(),
    await connect(),
  ];
  await provider.register(service("quiet"), at(1));
  for (const subscriber of [first, leaver]) {
    await subscriber.subscribe(service("quiet"));
    await subscriber.pushed(["127.0.0.1:1"]);
  }
  await leaver.subscribe(service("quiet"), { subscribe: false });
  await second.subscribe(service("quiet"));
  await second.pushed(["127.0.0.1:1"]);
  await provider.register(service("quiet"), at(1));
  await provider.register(service("quiet"), at(2));
  await first.pushed(["127.0.0.1:2"]);
  await leaver.request("HealthCheckRequest");
  assert.equal([first.lists.length, leaver.lists.length], [2, 1]);
});

test("the last clusters that a connection subscribed with are the ones pushed", async ({ connect }) => {
  const client = await connect();
  await client.subscribe(service("zoned"), { clusters: "a" });
  await client.subscribe(service("zoned"), { clusters: "b" });
  await client.registerBatch(service("zoned"), [at(1, { clusterName: "a" }), at(2, { clusterName: "b" })]);
  assert.is((await client.pushed(["127.0.0.1:2"])).clusters, "b");
});

test("under churn, lists only move forward, each with a later time, and end on the latest", async ({
  connect,
}) => {
  const [provider, ...subscribers] = await Promise.all(Array.from({ length: 6 }, () => connect()));
  for (const subscriber of subscribers) await subscriber.subscribe(service("churn"));
  for (const subscriber of subscribers) await subscriber.pushed([]);
  for (let port = 1; port <= 300; port++) await provider.register(service("churn"), at(port));
  for (const subscriber of subscribers) {
    await subscriber.pushed(["127.0.0.1:300"]);
    subscriber.lists.reduce((earlier, later) => {
      assert.ok(later.hosts[0].port > (earlier.hosts[0]?.port ?? 0));
      assert.ok(later.lastRefTime > earlier.lastRefTime);
      return later;
    });
  }
});

test.run();

const slow = nodeSuite("pushes that are not acked", { pushAckTimeoutMs: 100, pushRetryMs: 10 });

slow("a refused or unanswered push is sent again with the latest list", async ({ connect, events }) => {
  const [provider, subscriber] = [await connect(), await connect({ manualAcks: true })];
  subscriber.once("push", ({ ack }) => ack({ resultCode: 500 }));
  await subscriber.subscribe(service("retried"));
  await eventually(() => assert.ok(subscriber.lists.length >= 3));
  await provider.register(service("retried"), at(1));
  await subscriber.pushed(["127.0.0.1:1"]);
  await eventually(() =>
    assert.ok(events.some(({ type, attempts }) => type === "push-failed" && attempts === 2)),
  );
});

slow.run();

/** Subscribes on a stream that it then does not read, while it goes on showing signs of life. */
async function stalledSubscriber(server, where) {
  const transport = new Transport(`127.0.0.1:${server.settings.grpcPort}`);
  const call = (type, body) => transport.call(SDK_METHODS.request.path, encodeMessage(type, body), 20_000);
  const stream = transport.openStream(SDK_METHODS.requestBiStream).on("error", () => {});
  // Until its first read, grpc-js buffers without limit and the server would never feel the stall.
  stream.read(0);
  stream.write(encodeMessage("ConnectionSetupRequest", { labels: { module: "naming" } }));
  await call("SubscribeServiceRequest", { ...where, subscribe: true });
  const alive = setInterval(() => call("HealthCheckRequest", {}).catch(() => {}), 200);
  void transport.closed.then(() => clearInterval(alive));
  return { transport, stream };
}

const padding = { metadata: { padding: "x".repeat(60_000) } };
const large = (port) =>
  Array.from({ length: 10 }, (_, index) => ({ ip: `127.0.0.${index + 1}`, port, ...padding }));
const stalls = nodeSuite("a subscriber that stops reading", { pushAckTimeoutMs: 20, pushRetryMs: 1 });

stalls(
  "has a bounded backlog however long it stalls, and ends on the latest list",
  async ({ connect, server }) => {
    const provider = await connect();
    await provider.registerBatch(service("large"), large(1));
    const { transport, stream } = await stalledSubscriber(server, service("large"));
    await eventually(
      async () => assert.ok((await metric(server, "muster_pushes_total", "failed")) > 80),
      60_000,
    );
    await provider.registerBatch(service("large"), large(2));

    const ports = [];
    stream.on("data", (bytes) => ports.push(decodeMessage(bytes).body.serviceInfo.hosts[0].port));
    await eventually(() => assert.is(ports.at(-1), 2));
    // Our 4 MiB, and what the client's own window and stream buffer hold.
    assert.ok(ports.indexOf(2) < 40, `${ports.indexOf(2)} stale lists were queued`);
    transport.close();
  },
);

stalls("is pushed to again if it gives that stream up for a new one", async ({ connect, server }) => {
  const failed = () => metric(server, "muster_pushes_total", "failed");
  await (await connect()).registerBatch(service("renewed"), large(1));
  const before = await failed();
  const { transport, stream } = await stalledSubscriber(server, service("renewed"));
  await eventually(async () => assert.ok((await failed()) > before + 80), 60_000);
  stream.cancel();

  const renewed = transport.openStream(SDK_METHODS.requestBiStream).on("error", () => {});
  const types = [];
  renewed.on("data", (bytes) => types.push(decodeMessage(bytes).type));
  await eventually(() => {
    // A setup counts only once the server has seen the first stream end.
    renewed.write(encodeMessage("ConnectionSetupRequest", {}));
    assert.is(types[0], "NotifySubscriberRequest");
  });
  transport.close();
});

stalls.run();

const crowd = nodeSuite("a stalled subscriber among many", { acceptors: 2, pushAckTimeoutMs: 60_000 });

crowd("holds up none of the other 200", async ({ connect, server }) => {
  const [provider, ...subscribers] = await Promise.all(Array.from({ length: 201 }, () => connect()));
  const { transport } = await stalledSubscriber(server, service("crowd"));
  await Promise.all(subscribers.map((subscriber) => subscriber.subscribe(service("crowd"))));
  for (let port = 1; port <= 10; port++) {
    await provider.register(service("crowd"), at(port));
    for (const subscriber of subscribers) await subscriber.pushed([`127.0.0.1:${port}`]);
  }
  transport.close();
});

crowd.run();

const blocked = nodeSuite("a subscriber that never reads again", {
  pushAckTimeoutMs: 20,
  pushRetryMs: 1,
  blockedMs: 200,
});

blocked("is disconnected, though it keeps calling", async ({ connect, server, events }) => {
  await (await connect()).registerBatch(service("large"), large(1));
  const { transport } = await stalledSubscriber(server, service("large"));
  await transport.closed;
  await eventually(() => assert.ok(events.some(({ reason }) => reason === "not-reading")));
  assert.is(await metric(server, "muster_subscriptions"), 0);
});

blocked.run();
