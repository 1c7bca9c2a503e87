import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { metric, startTestServer } from "../support/server.js";

const INSTANCE = { ip: "127.0.0.1", port: 80 };

async function withWorkers(options) {
  const workers = [];
  const note = (worker) => workers.push(worker);
  process.on("worker", note);
  const server = await startTestServer(options);
  process.off("worker", note);
  return { server, workers };
}

async function assertAllFreed({ server, workers }) {
  assert.equal(workers.filter(({ threadId }) => threadId !== -1).length, 0);
  for (const port of [server.settings.port, server.settings.grpcPort]) {
    const listener = createServer().listen(port, "127.0.0.1");
    await once(listener, "listening");
    await once(listener.close(), "close");
  }
}

test("acceptors share the ports, and stopping frees every thread, port and descriptor", async () => {
  const descriptors = () => readdirSync("/dev/fd").length;
  await (await startTestServer()).stop();
  const before = descriptors();
  const node = await withWorkers({ acceptors: 2 });
  const { server } = node;
  assert.is(server.settings.grpcPort, server.settings.port + 1000);
  const clients = [];
  await eventually(async () => {
    clients.push(...(await Promise.all(Array.from({ length: 5 }, () => connectNaming(server.address)))));
    for (const thread of ["acceptor-0", "acceptor-1"])
      assert.ok(await metric(server, "muster_connections", thread));
  });
  await server.stop();
  assert.is(await server.closed, undefined);
  await Promise.all(clients.map(({ closed }) => closed));
  await assertAllFreed(node);
  // In some builds of Node.js, the name resolver of each client's channel holds a descriptor until it is collected.
  clients.length = 0;
  setFlagsFromString("--expose-gc");
  const collect = runInNewContext("gc");
  await eventually(() => {
    collect();
    assert.ok(descriptors() <= before, `${descriptors() - before} descriptors leaked`);
  });
});

test("when a thread dies the whole node stops and reports it, and the host process lives on", async () => {
  const node = await withWorkers({ logLevel: "silent" });
  await node.workers[1].terminate();
  assert.match((await node.server.closed).message, /thread state exited/);
  await assertAllFreed(node);
});

test("a whole node runs on one thread", async () => {
  const { server, workers } = await withWorkers({ placement: "single" });
  const client = await connectNaming(server.address);
  await client.subscribe(service("orders"));
  await client.registerPersistent(service("orders"), INSTANCE);
  await client.pushed(["127.0.0.1:80"]);
  assert.is(workers.length, 1);
  await server.stop();
});

test("a stopping node pushes no list without the providers that it cut off", async () => {
  const server = await startTestServer({ acceptors: 2 });
  const clients = await Promise.all(Array.from({ length: 10 }, () => connectNaming(server.address)));
  for (const [port, client] of clients.entries())
    await client.register(service("orders"), { ...INSTANCE, port });
  for (const client of clients) await client.subscribe(service("orders"));
  await server.stop();
  await Promise.all(clients.map(({ closed }) => closed));
  for (const { hosts } of clients.flatMap(({ lists }) => lists)) assert.is(hosts.length, 10);
});

test("a trace listener that throws or rejects harms no other, and one that is ended hears no more", async () => {
  const server = await startTestServer();
  const [heard, ended] = [[], []];
  server.onTrace(() => assert.unreachable("thrown on purpose"));
  server.onTrace(() => Promise.reject(new Error("rejected on purpose")));
  server.onTrace(({ type }) => heard.push(type));
  server.onTrace((event) => ended.push(event))();
  const client = await connectNaming(server.address);
  await client.register(service("orders"), INSTANCE);
  await eventually(() => assert.equal(heard.toSorted(), ["connect", "register"]));
  assert.equal(ended, []);
  assert.equal(addressesOf(await client.query(service("orders"))), ["127.0.0.1:80"]);
  await server.stop();
});

test("more events than the listener's backlog holds are dropped and counted, not queued", async () => {
  const server = await startTestServer();
  let [heard, dropped] = [0, 0];
  server.onTrace(({ type, count }) => {
    if (type === "dropped") dropped += count;
    else heard++;
  });
  const client = await connectNaming(server.address);
  const batch = (ip) => Array.from({ length: 20_000 }, (_, port) => ({ ip, port }));
  await client.registerBatch(service("flood"), batch("127.0.0.1"));
  await client.registerBatch(service("flood"), batch("127.0.0.2"));
  await eventually(() => assert.is(heard + dropped, 1 + 60_000));
  assert.ok(dropped >= 20_000);
  assert.is(await metric(server, "muster_feed_dropped_total"), dropped);
  await server.stop();
});

test.run();
