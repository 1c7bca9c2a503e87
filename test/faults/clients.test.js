import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { GRPC_PORT_OFFSET } from "#src/model/ports.js";
import { httpAt, ok } from "../access/support.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { bytesIn, metric } from "../support/server.js";
import { startProxy } from "../support/tcp-proxy.js";
import { suite } from "../support/uvu.js";
import { withClient } from "./requests.js";
import { neverMissed, openRig, patiently } from "./rig.js";

const IP = "127.0.0.7";
const MIB = 2 ** 20;

const test = suite("clients of one cluster");
const opened = [];
let rig;
let a;
let b;
let c;
/** Joins in the last test. */
let d;

const kept = (closable) => opened[opened.push(closable) - 1];
const connect = async (node, options) =>
  kept(await connectNaming(node.address, { idleMs: 1000, ...options }));

function subscribeOn(nodes, name) {
  return Promise.all(
    nodes.map(async (node) => {
      const subscriber = await connect(node);
      subscriber.lists.unshift(await subscriber.subscribe(service(name)));
      return subscriber;
    }),
  );
}

/** After its `goSilent()`, nothing passes either way and no socket is closed. */
async function connectThroughProxy(node) {
  let isSilent = false;
  const filter = (_connection, _direction, bytes) => (isSilent ? undefined : bytes);
  const proxy = kept(await startProxy({ targetPort: node.port + GRPC_PORT_OFFSET, filter }));
  return Object.assign(await connect(node, { grpcPort: proxy.port, idleMs: 0 }), {
    goSilent() {
      isSilent = true;
    },
  });
}

const timings = (intervalMs, timeoutMs, deleteMs) =>
  JSON.stringify({
    "preserved.heart.beat.interval": `${intervalMs}`,
    "preserved.heart.beat.timeout": `${timeoutMs}`,
    "preserved.ip.delete.timeout": `${deleteMs}`,
  });

function allCount(nodes, name, expected) {
  return patiently(async () => {
    for (const node of nodes) assert.is(await metric(node, name), expected, `${name} on ${node.address}`);
  });
}

test.before(async () => {
  rig = await openRig(4);
  [a, b, c, d] = rig.nodes;
  const founders = [a, b, c].map(({ address }) => address).join();
  for (const node of rig.nodes)
    Object.assign(node.env, {
      MUSTER_MEMBERS: founders,
      MUSTER_REBALANCE_MS: "0",
      MUSTER_EMPTY_SERVICE_MS: "500",
    });
  // On one node only a doubt can lead to a probe, and on another silence soon does.
  Object.assign(a.env, { MUSTER_SILENCE_MS: "600000", MUSTER_PROBE_TIMEOUT_MS: "3000" });
  Object.assign(c.env, { MUSTER_SILENCE_MS: "3000", MUSTER_PROBE_TIMEOUT_MS: "3000" });
  await rig.start([a, b, c]);
});

test.after.each(async () => {
  for (const closable of opened.splice(0).reverse()) await closable.close();
});
test.after(() => rig.close());

test("a connection whose provider registers elsewhere is probed, and closed only if it is dead", async () => {
  const [dead, living] = [await connectThroughProxy(a), await connect(a, { idleMs: 0 })];
  const probes = [];
  living.on("push", ({ type }) => probes.push(type));
  await dead.register(service("moved"), { ip: IP, port: 1 });
  await living.register(service("moved"), { ip: IP, port: 2 });
  await allCount([b, c], "muster_instances", 2);
  const subscribers = await subscribeOn([b, c], "moved");

  dead.goSilent();
  const successors = [await connect(b), await connect(b)];
  await successors[1].register(service("moved"), { ip: IP, port: 2 });
  await patiently(() => assert.equal(probes, ["ClientDetectionRequest"]));
  await successors[0].register(service("moved"), { ip: IP, port: 1 });
  await dead.closed;
  await allCount([a, b, c], "muster_instances", 3);
  assert.ok(living.isOpen);
  for (const subscriber of subscribers) neverMissed(subscriber, [1, 2]);

  await successors[0].close();
  for (const subscriber of subscribers) await subscriber.pushed([`${IP}:2`]);
});

test("providers that fall silent leave every node and subscriber, the beating kind by way of unhealthy", async () => {
  const subscribers = await subscribeOn([a, b, c], "silent");
  const provider = await connectThroughProxy(c);
  await provider.register(service("silent"), { ip: IP, port: 1 });
  for (const subscriber of subscribers) await subscriber.pushed([`${IP}:1`]);
  provider.goSilent();
  const metadata = timings(500, 1500, 5000);
  await ok(httpAt(a)("POST /v1/ns/instance", { serviceName: "silent", ip: IP, port: 2, metadata }));

  for (const { lists } of subscribers) {
    await patiently(() => {
      assert.ok(lists.some(({ hosts }) => hosts.some(({ port, healthy }) => port === 2 && !healthy)));
      assert.equal(addressesOf(lists.at(-1)), []);
    });
  }
  await allCount([a, b, c], "muster_instances", 0);
});

test("rewrites and passing clients leave nothing behind, and a node that is cut off backs off and logs little", async () => {
  const nodes = [a, b, c];
  const comeAndGo = async (node, name) => {
    const client = await connectNaming(node.address);
    await client.register(service(name), { ip: IP, port: 1 });
    await client.subscribe(service(name));
    await client.close();
  };
  await ok(httpAt(a)("PUT /v3/muster/config/retention", { maxBytes: MIB }));
  await withClient(b, async (client) => {
    for (let round = 0; round < 19; round++) {
      for (const dataId of ["x", "y", "z", "w"])
        await client.publish(dataId, `${round}`.padEnd(MIB / 4, "."));
      await comeAndGo(nodes[round % 3], `job-${round}`);
    }
  });
  // Of 19 MiB written, there remain the start of the next log segment, the retained history and free pages.
  await patiently(() => {
    for (const { dataDir } of nodes) assert.ok(bytesIn(dataDir) < 16 * MIB, `${bytesIn(dataDir)} bytes`);
  });

  const lost = () => metric(a, "muster_distro_letters_total", "lost");
  const [lostBefore, loggedBefore, startedMs] = [await lost(), a.output.length, performance.now()];
  // Unlike silence, a connection that is reset at once invites a hot loop.
  rig.refuse((to) => to !== a);
  for (let count = 0; count < 20; count++) {
    await comeAndGo(a, `alone-${count}`);
    await sleep(200);
  }
  const retries = (await lost()) - lostBefore;
  const seconds = (performance.now() - startedMs) / 1000;
  const logged = a.output.slice(loggedBefore);
  rig.heal();
  assert.ok(retries > 0 && retries <= 2 * (seconds + 3), `${retries} letters were lost in ${seconds} s`);
  assert.ok(logged.split("\n").length < 25, logged);
  for (const name of ["instances", "services", "connections", "subscriptions", "distro_backlog"])
    await allCount(nodes, `muster_${name}`, 0);
});

test("beating instances stay healthy while a node stops, returns, and a fourth joins", async () => {
  const ports = Array.from({ length: 40 }, (_, index) => 100 + index);
  const call = (node, place, port, metadata = "") =>
    ok(httpAt(node)(place, { serviceName: "beating", ip: IP, port, metadata }));
  for (const port of ports) await call(b, "POST /v1/ns/instance", port, timings(1000, 6000, 12_000));
  await allCount([a, b, c], "muster_instances", ports.length);
  const subscribers = await subscribeOn([a, b, c], "beating");

  let serving = [b, c];
  let turn = 0;
  const beatAll = () =>
    Promise.all(
      ports.map(async (port) => {
        const { json } = await call(serving[turn++ % serving.length], "PUT /v1/ns/instance/beat", port);
        assert.is(json.code, 10200);
      }),
    );
  const whileBeating = async (step) => {
    const ended = step.then(() => true);
    do await beatAll();
    while (!(await Promise.race([ended, sleep(1000)])));
  };
  await subscribers[0].close();
  await whileBeating(a.stop());
  for (const node of [a, d]) {
    await whileBeating(rig.start([node]));
    serving = [...serving, node];
    subscribers.push(...(await subscribeOn([node], "beating")));
  }
  // An instance counts twice from when the newcomer takes it over until its former owner's timer runs out.
  await whileBeating(patiently(async () => assert.ok((await metric(d, "muster_instances")) > ports.length)));
  await whileBeating(allCount(rig.nodes, "muster_instances", ports.length));
  for (const subscriber of subscribers) neverMissed(subscriber, ports);
});

test.run();
