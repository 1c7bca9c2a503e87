import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { AdminClient } from "#src/client/admin/index.js";
import { ADMIN_PASSWORD, createUser, logIn, ok, passwordOf, WITH_LOGIN } from "../access/support.js";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { connectNaming, service } from "../support/naming.js";
import { metric, startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { adminAt, allEvents, at, musterAt } from "./support.js";

const test = suite("one node's history");
const start = async (options) => {
  const server = await startTestServer({ placement: "single", ...options });
  return { server, admin: new AdminClient({ address: server.address }), http: httpOf(server) };
};

test("a caller sees the events of what it may read, and only an administrator the audit trail", async () => {
  const { server, http } = await start(WITH_LOGIN);
  const root = await logIn(server);
  await createUser(root, "ann", { "public:*:naming/orders": "r", "public:*:config/open": "r" });
  for (const serviceName of ["orders", "payroll"])
    await ok(root("POST /v1/ns/instance", { serviceName, ...at(1) }));
  for (const dataId of ["open", "closed"])
    await ok(root("POST /v1/cs/configs", { dataId, group: "G", content: "x" }));
  const [admin, ann] = [adminAt(server), adminAt(server, "ann", passwordOf("ann"))];

  const seen = await allEvents(ann, { limit: 1 });
  assert.deepEqual(
    seen.map(({ service, config }) => service?.name ?? config.dataId),
    ["open", "orders"],
  );
  await assert.rejects(ann.events.list({ types: ["audit"] }), { status: 403 });
  await assert.rejects(ann.events.why({ name: "payroll" }, at(1)), { status: 403 });
  assert.equal((await ann.events.why({ name: "orders" }, at(1))).state, "serving");
  for (const denied of [
    ann.incidents.diagnostics(),
    ann.incidents.disconnect("x"),
    ann.incidents.setLogLevel("debug"),
  ].map((asked) => asked.catch(({ status }) => status)))
    assert.equal(await denied, 403);
  assert.equal((await http("GET /v3/muster/events")).status, 403);

  const told = async (query) =>
    (await allEvents(admin, query))
      .map(({ operation, outcome, type }) => (operation ? `${operation} ${outcome}` : type))
      .sort();
  assert.deepEqual(await told({ user: "ann" }), ["client.disconnect denied", "log-level.set denied"]);
  assert.deepEqual(await told({ dataId: "closed" }), ["config", "config.publish ok"]);
  const [{ atMs }] = seen;
  assert.deepEqual(await told({ dataId: "open", types: ["config"], sinceMs: atMs, untilMs: atMs }), [
    "config",
  ]);
  assert.deepEqual(await told({ dataId: "open", types: ["config"], sinceMs: atMs + 1 }), []);
  assert.deepEqual(await told({ service: "order" }), []);
  await assert.rejects(admin.events.list({ types: ["boom"] }), /must be among register/);
  await assert.rejects(admin.events.list({ cursor: "2" }), /cursor must be the `next`/);

  const env = { MUSTER_PASSWORD: ADMIN_PASSWORD };
  const following = musterAt(server, "events --follow --json --service orders", env);
  let lines = "";
  following.child.stdout.on("data", (text) => {
    lines += text;
  });
  const printed = (types) =>
    eventually(() =>
      assert.deepEqual(
        lines
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line).type),
        types,
      ),
    );
  await printed(["register"]);
  await ok(root("DELETE /v1/ns/instance", { serviceName: "orders", ...at(1) }));
  await printed(["register", "deregister"]);
  following.child.kill();
  assert.match(
    (await musterAt(server, "events why orders 127.0.0.1:1", env)).stdout,
    /is not listed\.\n.*it was deregistered/,
  );
  assert.equal((await musterAt(server, "events --service none --since 1h", env)).code, 3);
  await server.stop();
});

test("following a quiet service does not search the whole history again at each poll", async () => {
  const asked = [];
  const server = createServer(({ url }, response) => {
    asked.push(new URL(url, "http://127.0.0.1").searchParams.get("sinceMs"));
    const data = { events: [], next: null, unanswered: [], searchedAtMs: 1_000_000 };
    response.setHeader("Content-Type", "application/json").end(JSON.stringify({ code: 0, data }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const following = musterAt({ address: `127.0.0.1:${server.address().port}` }, "events -f --service quiet");
  await eventually(() => assert.ok(asked.length > 1));
  following.child.kill();
  server.close();
  assert.deepEqual(asked.slice(0, 2), [null, "995000"]);
});

test("a storm evicts neither the audit trail nor a loss, and a kill loses neither", async () => {
  const options = { dataDir: temporaryDirectory(), eventsMb: 1, audit: "on", checkpointMs: 3_600_000 };
  const first = await start(options);
  await first.admin.incidents.setExpiryPaused(false);
  await first.http("POST /v1/cs/configs", { dataId: "kept", group: "G", content: "x" });
  const metadata =
    "preserved.heart.beat.interval=1,preserved.heart.beat.timeout=2,preserved.ip.delete.timeout=3";
  await first.http("POST /v1/ns/instance", { serviceName: "lost", ...at(1), metadata });
  await eventually(async () => assert.equal(await metric(first.server, "muster_instances"), 0));
  const client = await connectNaming(first.server.address);
  for (const length of [5000, 0, 5000, 0])
    await client.registerBatch(
      service("storm"),
      Array.from({ length }, (_, port) => at(port)),
    );
  await client.register(service("last"), at(1));
  const stormed = await allEvents(first.admin, { service: "storm", limit: 1000 });
  assert.ok(stormed.length > 500 && stormed.length < 5000, `${stormed.length} are kept`);
  await first.server.kill();

  const directory = join(options.dataDir, "events");
  const files = readdirSync(directory).map((name) => statSync(join(directory, name)));
  assert.ok(files.reduce((sum, { size }) => sum + size, 0) < 2 ** 20);
  for (const { mode } of [statSync(directory), ...files]) assert.equal(mode & 0o077, 0);

  const { server, admin } = await start(options);
  assert.match((await admin.events.why({ name: "lost" }, at(1))).verdict, /removed: its heartbeats stopped/);
  assert.match(
    (await admin.events.why({ name: "last" }, at(1))).verdict,
    /went down with it.*did not stop cleanly/s,
  );
  assert.match((await admin.events.why({ name: "never" }, at(1))).verdict, /no registration or removal/);
  const audited = await allEvents(admin, { types: ["audit", "config"] });
  assert.deepEqual(audited.map(({ operation, change }) => operation ?? change).sort(), [
    "config.publish",
    "created",
    "switches.set",
  ]);
  await server.stop();
});

test("a history that cannot be written stops nothing, and is counted", async () => {
  const dataDir = temporaryDirectory();
  writeFileSync(join(dataDir, "events"), "a file in the way");
  const { server, admin, http } = await start({ dataDir });
  await ok(http("POST /v1/ns/instance", { serviceName: "orders", ...at(1) }));
  assert.deepEqual((await admin.events.list()).events, []);
  assert.equal(await metric(server, "muster_events_total", "lost"), 2);
  await server.stop();
  assert.equal(await server.closed, undefined);
  assert.equal(readFileSync(join(dataDir, "events"), "utf8"), "a file in the way");
});

test.run();
