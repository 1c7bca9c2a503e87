import assert from "node:assert/strict";
import { AdminClient } from "muster-registry/admin";
import { MusterClient } from "muster-registry/client";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { listing, lists, startMirror } from "./support.js";

const test = suite("muster migrate --follow");
const NEVER_MS = 600_000;
const at = (port, fields) => ({ ip: "127.0.0.1", port, ...fields });
const startNode = (options) => startTestServer({ placement: "single", ...options });

let source;
let target;
const opened = [];

function clientOf({ address }, options) {
  const client = new MusterClient({ servers: address, cacheDir: false, onWarning() {}, ...options });
  opened.push(() => client.close());
  return client;
}

async function mirror(options, from = source, to = target) {
  const running = await startMirror(from, to, options);
  opened.push(running.stop);
  return running;
}

async function ownNode(options) {
  const node = await startNode(options);
  opened.push(node.stop);
  return node;
}

/** Shows that the mirror has looked at a service since, so that what it has not done by then it has declined to do. */
async function roundTrip(from, to, service, port, origin = "nacos") {
  await clientOf(from).naming.register(service, at(port));
  await eventually(async () => assert.ok((await listing(to, service)).includes(`${port} from ${origin}`)));
}

test.before(async () => {
  [source, target] = await Promise.all([startNode(), startNode()]);
});
test.after.each(async () => {
  for (const close of opened.splice(0).reverse()) await close();
});
test.after(() => Promise.all([source.stop(), target.stop()]));

test("each side lists the other's instances, with their changes, until they leave", async () => {
  await new AdminClient(source).namespaces.create("dev");
  const [old, moved] = [source, target].map((node) => clientOf(node, { namespace: "dev" }));
  await old.naming.register("orders", at(1, { weight: 3, clusterName: "east", metadata: { zone: "a" } }));
  await mirror();
  const [copy] = await moved.naming.query("orders");
  assert.deepEqual([copy.port, copy.weight, copy.clusterName, copy.metadata.zone], [1, 3, "east", "a"]);

  await moved.naming.register("orders", at(2));
  await lists(source, "orders", ["1", "2 from muster"], "dev");
  await old.naming.register("orders", at(1, { weight: 7, clusterName: "east" }));
  await eventually(async () =>
    assert.ok((await moved.naming.query("orders")).some(({ weight }) => weight === 7)),
  );
  await old.naming.register("orders", at(1, { healthy: false, clusterName: "east" }));
  await lists(target, "orders", ["2"], "dev");
  await moved.close();
  await lists(source, "orders", ["1"], "dev");
});

test("pushes alone bring a removal across", async () => {
  const provider = clientOf(source);
  await provider.naming.register("pushed", at(1));
  await mirror({ pollMs: NEVER_MS, settleMs: NEVER_MS });
  assert.deepEqual(await listing(target, "pushed"), ["1 from nacos"]);
  await provider.close();
  await lists(target, "pushed", []);
});

test("a provider that moves with its address is not removed in its copy's place", async () => {
  const before = clientOf(source);
  await before.naming.register("moving", at(1));
  await mirror();
  const query = "serviceName=moving&ip=127.0.0.1&port=1";
  await fetch(`http://${target.address}/nacos/v1/ns/instance?${query}`, { method: "POST" });
  await roundTrip(target, source, "moving", 2, "muster");
  await before.close();
  await lists(source, "moving", ["1 from muster", "2 from muster"]);
  assert.deepEqual(await listing(target, "moving"), ["1", "2"]);
});

test("a copy does not take the place of a disabled instance, which no list shows", async () => {
  const own = { serviceName: "resting", ...at(1) };
  await httpOf(target)("POST /v1/ns/instance", { ...own, enabled: false });
  await clientOf(source).naming.register("resting", at(1));
  await mirror();
  const { enabled, metadata } = (await httpOf(target)("GET /v1/ns/instance", own)).json;
  assert.deepEqual([enabled, metadata], [false, {}]);
});

test("a source that turns out to be the target is refused", async () => {
  await assert.rejects(mirror({}, target, target), /leads to the same registry/);
});

test("mirrors that run side by side, or the other way round, make no copy of a copy", async () => {
  const provider = clientOf(source);
  await provider.naming.register("twice", at(1));
  await Promise.all([mirror(), mirror()]);
  await mirror({ name: "reversed" }, target, source);
  await provider.close();
  await lists(target, "twice", []);
  await lists(source, "twice", []);
});

test("copies outlive the mirror, and the next one removes those whose originals left meanwhile", async () => {
  const provider = clientOf(source);
  await provider.naming.register("kept", [at(1), at(2)]);
  await (await mirror()).stop();
  await provider.naming.deregister("kept", at(2));
  assert.deepEqual(await listing(target, "kept"), ["1 from nacos", "2 from nacos"]);
  await mirror();
  await lists(target, "kept", ["1 from nacos"]);
  assert.deepEqual(await listing(source, "kept"), ["1"]);
});

test("a side that is down, or back with nothing, does not empty the other", async () => {
  const first = await ownNode();
  const provider = clientOf(first);
  await provider.naming.register("vital", at(1));
  const running = await mirror({ settleMs: NEVER_MS }, first, target);
  await first.kill();
  await provider.close();
  await running.told(/nacos does not answer/);
  const second = await ownNode({ port: first.settings.port });
  await roundTrip(second, target, "vital", 2);
  assert.deepEqual(await listing(target, "vital"), ["1 from nacos", "2 from nacos"]);

  // A mirror that starts now has seen no outage, and learns of it from the marker alone.
  await running.stop();
  const next = await mirror({ settleMs: NEVER_MS }, second, target);
  await roundTrip(second, target, "vital", 3);
  assert.ok((await listing(target, "vital")).includes("1 from nacos"));
  await next.stop();
  await mirror({}, second, target);
  await lists(target, "vital", ["2 from nacos", "3 from nacos"]);
});

test("copies are renewed while their side is down, and lapse once no mirror runs", async () => {
  const gone = await ownNode();
  const mirrorOf = (namespace) =>
    mirror({ holdMs: 5000, pollMs: NEVER_MS, namespaces: [namespace] }, gone, target);
  for (const namespace of ["renewed", "lapsing"]) {
    await clientOf(gone, { namespace }).naming.register("held", at(1));
    await (await mirrorOf(namespace)).stop();
  }
  await gone.kill();
  await (await mirrorOf("renewed")).told(/waiting for nacos/);
  let lapsing;
  await clientOf(target, { namespace: "lapsing" }).naming.subscribe("held", ({ instances }) => {
    lapsing = instances;
  });
  await eventually(() => assert.deepEqual(lapsing, []));
  assert.deepEqual(await listing(target, "held", "renewed"), ["1 from nacos"]);
});

const holds = (client, dataId, content) =>
  eventually(async () => assert.equal((await client.config.get(dataId))?.content, content));

test("configs go one way, and an edit or a config on the receiving side is not lost", async () => {
  const [from, to] = [source, target].map((node) => clientOf(node));
  await from.config.publish("behind", "1");
  await to.config.publish("behind", "1");
  await from.config.publish("behind", "2");
  await from.config.publish("edited", "theirs");
  await to.config.publish("edited", "ours");
  await to.config.publish("only-here", "x");
  const running = await mirror({ configs: "forward" });
  assert.equal((await to.config.get("behind")).content, "2");
  await running.told(/edited was changed there/);

  await from.config.publish("new", "1", { type: "yaml" });
  await holds(to, "new", "1");
  assert.equal((await to.config.get("new")).type, "yaml");
  await to.config.publish("behind", "1");
  await running.told(/behind was changed there/);
  await from.config.remove("new");
  await running.told(/new is gone from nacos, but stays without --delete/);
  for (const [dataId, content] of Object.entries({ edited: "ours", behind: "1", new: "1" }))
    assert.equal((await to.config.get(dataId)).content, content);
  assert.equal(await from.config.get("only-here"), undefined);
});

test("told to, it carries configs back, overwrites and deletes, by pushes alone", async () => {
  const [to, from] = [source, target].map((node) => clientOf(node, { namespace: "back" }));
  await from.config.publish("a", "new");
  await to.config.publish("a", "other");
  await mirror({ configs: "back", overwrite: true, delete: true, namespaces: ["back"], pollMs: NEVER_MS });
  await holds(to, "a", "new");
  await from.config.publish("a", "newer");
  await holds(to, "a", "newer");
  await from.config.remove("a");
  await holds(to, "a", undefined);
});

test("a side that comes back without its configs deletes none", async () => {
  const first = await ownNode();
  await clientOf(first).config.publish("vital", "x");
  const running = await mirror({ configs: "forward", delete: true }, first, target);
  await first.kill();
  await ownNode({ port: first.settings.port });
  await running.told(/vital is gone from nacos, but stays as nacos may have lost it/);
  assert.equal((await clientOf(target).config.get("vital")).content, "x");
});

test.run();
