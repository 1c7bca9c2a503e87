import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { processFacts, RecentLog } from "#src/node/process-facts.js";
import { ADMIN_PASSWORD, createUser, logIn, ok, passwordOf, tryLogin } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { connectNaming, service } from "../support/naming.js";
import { startProcess } from "../support/process.js";
import { metric, temporaryDirectory } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";
import { suite } from "../support/uvu.js";
import { adminAt, allEvents, at, musterAt } from "./support.js";

const test = suite("tools for incidents, on a real process");
const identity = createAuthority().issue("node");
const env = {
  MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD,
  MUSTER_CLUSTER_SECRET: "the secret of this cluster, planted",
  MUSTER_PREVIOUS_CLUSTER_SECRET: "the secret before that, planted too",
  MUSTER_TLS_CERT: identity.options.tlsCert,
  MUSTER_TLS_KEY: identity.options.tlsKey,
  MUSTER_TLS_CA: identity.options.tlsCa,
  MUSTER_TLS_PORTS: "cluster",
  MUSTER_AUTH: "on",
  MUSTER_ACCEPTORS: "2",
  MUSTER_BACKUP_DIR: temporaryDirectory(),
  MUSTER_SILENCE_MS: "500",
  MUSTER_PROBE_TIMEOUT_MS: "2000",
  MUSTER_GRACE_MS: "500",
};
let node;
let root;
let admin;
const muster = (line) => musterAt(node, line, { MUSTER_PASSWORD: ADMIN_PASSWORD });
test.before(async () => {
  node = await startProcess({ env });
  root = await logIn(node);
  admin = adminAt(node);
});
test.after(() => node.stop());

test("a pause holds instances whose beats or connection went silent, and resuming lets only those go", async () => {
  assert.match((await muster("incident expiry pause")).stdout, /Expiry is paused/);
  const metadata =
    "preserved.heart.beat.interval=100,preserved.heart.beat.timeout=500,preserved.ip.delete.timeout=500";
  await ok(root("POST /v1/ns/instance", { serviceName: "held", ...at(1), metadata }));
  await ok(root("POST /v1/ns/instance", { serviceName: "held", ...at(2) }));
  const options = { headers: { accessToken: root.token }, idleMs: 0 };
  const mute = await connectNaming(node.address, { ...options, manualAcks: true });
  await mute.register(service("held"), at(3));
  const leaving = await connectNaming(node.address, options);
  await leaving.register(service("held"), at(4));
  await leaving.close();
  await mute.closed;
  const pausedFor = () => metric(node, "muster_expiry_paused_seconds_total");
  const closedAt = await pausedFor();
  await eventually(async () => assert.ok((await pausedFor()) >= closedAt + 1.5));
  const listed = async () =>
    (await root("GET /v1/ns/instance/list", { serviceName: "held", healthyOnly: true })).json.hosts
      .map(({ port }) => port)
      .sort();
  assert.deepEqual(await listed(), [1, 2, 3]);

  await admin.incidents.setExpiryPaused(false);
  await eventually(async () =>
    assert.deepEqual([await listed(), await metric(node, "muster_instances")], [[2], 1]),
  );
  assert.match((await admin.events.why({ name: "held" }, at(3))).verdict, /did not answer a probe/);
  for (const reason of ["silent", "grace-ended", "disconnected"])
    assert.equal(await metric(node, "muster_instance_removals_total", reason), 1);
});

test("the log level changes while the node runs, and the audit trail is kept whatever it is", async () => {
  const publish = (dataId) => ok(root("POST /v1/cs/configs", { dataId, group: "G", content: "x" }));
  await admin.incidents.setLogLevel("error");
  await publish("unlogged");
  assert.equal((await allEvents(admin, { dataId: "unlogged", types: ["audit"] })).length, 1);
  assert.match((await muster("incident log-level debug --for 1h")).stdout, /:\d+ +debug/);
  await publish("logged");
  await eventually(() => assert.match(node.output, /"level":"debug".*"dataId":"logged"/));
  assert.doesNotMatch(node.output, /unlogged/);
});

test("neither the diagnostics bundle nor the history holds a secret or a config's content", async () => {
  const [content, metadata, guess] = [
    "db.password=planted-content",
    "planted-metadata",
    "planted-wrong-password",
  ];
  await createUser(root, "ann");
  await tryLogin(node, "ann", guess);
  await ok(root("POST /v1/cs/configs", { dataId: "db", group: "G", content }));
  await root("POST /v1/cs/configs", { dataId: "db", group: "G", content, casMd5: "0".repeat(32) });
  for (const method of ["POST", "DELETE"])
    await ok(
      root(`${method} /v1/ns/instance`, { serviceName: "tagged", ...at(1), metadata: `key=${metadata}` }),
    );
  await eventually(() => assert.match(node.output, /tagged/));

  const file = join(temporaryDirectory(), "bundle.json");
  assert.equal((await muster(`incident diagnostics ${file}`)).code, 0);
  assert.equal(statSync(file).mode & 0o077, 0);
  const text = readFileSync(file, "utf8");
  const history = JSON.stringify(await allEvents(admin, {}));
  const secrets = [
    ADMIN_PASSWORD,
    passwordOf("ann"),
    root.token,
    identity.key.split("\n")[1],
    "planted",
    "$2a$",
    "$2b$",
  ];
  for (const secret of secrets) assert.ok(!`${text}${history}`.includes(secret), secret);
  assert.ok(!text.includes(createHash("md5").update(content).digest("hex")));

  const { nodes, events, cluster } = JSON.parse(text);
  const [{ settings, log, metrics }] = nodes;
  assert.deepEqual([settings.clusterSecret, settings.graceMs, cluster.nodes.length], ["(hidden)", 500, 1]);
  assert.ok(log.some(({ msg }) => msg === "refused a caller"));
  assert.match(metrics, /muster_access_refusals_total{kind="login"} 1/);
  assert.ok(events.some(({ service }) => service?.name === "tagged"));
});

test("the bundle hides the login and the query of a URL", () => {
  const addressServer = "http://ann:planted@127.0.0.1:1/list?token=planted";
  const recent = new RecentLog();
  recent.add(JSON.stringify({ level: "warn", reason: `cannot read ${addressServer}` }));
  const { settings, log } = processFacts({ addressServer }, recent);
  const shown = "http://(hidden)@127.0.0.1:1/list?(hidden)";
  assert.deepEqual([settings.addressServer, log[0].reason], [shown, `cannot read ${shown}`]);
});

const page = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), "utf8");

test("docs/monitoring.md lists exactly the metrics that a node has, with their types and labels", async () => {
  const text = await (await fetch(`http://${node.address}/nacos/actuator/prometheus`)).text();
  const rows = [
    ...page("monitoring.md").matchAll(/^\| `(\w+)(?:{([\w,]+)})?` +\| (gauge|counter|histogram) /gm),
  ];
  const exposed = [...text.matchAll(/^# TYPE (.*)$/gm)].map(([, nameAndType]) => nameAndType);
  assert.deepEqual(rows.map(([, name, , type]) => `${name} ${type}`).sort(), exposed.sort());
  for (const [, name, labels = ""] of rows) {
    const sample = new RegExp(`^${name}(?:_count)?(?:{(.*)})? `, "m").exec(text);
    const found = [...(sample?.[1] ?? "").matchAll(/(\w+)="/g)].map(([, label]) => label);
    if (sample) assert.equal(found.sort().join(), labels, name);
  }
});

test("each alert has a runbook, and links to it", () => {
  const alerts = [...page("deploy/monitoring/alerts.yml").matchAll(/- alert: (\w+).*?runbook: (\S+)/gs)];
  const headings = [...page("runbooks.md").matchAll(/^### (\w+)$/gm)].map(([, name]) => name);
  assert.deepEqual(
    alerts.map(([, name, link]) => [name, link]),
    headings.map((name) => [name, `docs/runbooks.md#${name.toLowerCase()}`]),
  );
});

test.run();
