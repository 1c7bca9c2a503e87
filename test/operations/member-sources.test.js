import dns from "node:dns";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { firstSeeds, memberSourceOf, parseMemberList } from "#src/node/member-sources.js";
import { resolveSettings } from "#src/node/settings/resolve.js";
import { startTarget } from "../probes/support.js";
import { freePort } from "../support/ports.js";
import { temporaryDirectory } from "../support/server.js";

const reasonOf = (promise) => promise.then(assert.unreachable, ({ message }) => message);

test("a list reads the same however it was saved", () => {
  for (const text of [
    "a:1\nb:2\n[::1]:9\n",
    "\uFEFFa:1\r\nb:2\r\n[::1]:9",
    "#2027-01-01T00:00:00\ra:1\rb:2\r[::1]",
    "  B:2 , a:1,\t# the old ones\n\n# c:3\n[::1]:9?raft_port=7\na:1\n",
  ]) {
    assert.equal(parseMemberList(text, 9), ["[::1]:9", "a:1", "b:2"], JSON.stringify(text));
  }
});

test("a bad list is refused whole, naming the line", () => {
  const malformed = ["b:port", "b:65000", "0.0.0.0:1", "::1", "[1:2]:3", "<html>", "http://b:2"];
  const mistyped = ["10.0.1:8848", "10.0.0.256", "10.0.0.010", "8848", "-1", "10.0.0.1 8848", "no such list"];
  for (const bad of [...malformed, ...mistyped]) {
    assert.throws(() => parseMemberList(`a:1\n\n${bad}`, 9), /line 3: .* is not host:port/, bad);
  }
  assert.throws(() => parseMemberList("# a:1\n", 9), /lists no node/);
});

test("a bad file stops a first start, and not a node that has a cluster", async () => {
  const settings = { clusterConf: join(temporaryDirectory(), "cluster.conf"), port: 9 };
  const source = memberSourceOf(settings);
  assert.match(await reasonOf(firstSeeds(settings, source, false)), /--cluster-conf .* ENOENT/);
  writeFileSync(settings.clusterConf, "a:1\n".repeat(20_000));
  assert.match(await reasonOf(firstSeeds(settings, source, false)), /longer than/);
  assert.equal(await firstSeeds(settings, source, true), { addresses: [], expectedCount: 0 });
});

test("an address server's list is read, and while it fails the node founds nothing", async () => {
  let status = 200;
  const server = await startTarget((_request, response) => response.writeHead(status).end("a\r\nb:2\r\n"));
  const settings = { addressServer: `http://127.0.0.1:${server.port}/list`, expectedMembers: 2, port: 9 };
  const source = memberSourceOf(settings);
  assert.equal(await firstSeeds(settings, source, false), { addresses: ["a:9", "b:2"], expectedCount: 2 });
  status = 503;
  assert.match(await reasonOf(source.read()), /status 503/);
  assert.equal(await firstSeeds(settings, source, false), { addresses: [], expectedCount: 0 });
  await server.close();
});

test("an address server that refuses at each of its addresses is reported with the reason", async () => {
  const source = memberSourceOf({ addressServer: `http://list.test:${await freePort()}/`, port: 9 });
  const found = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
  const { lookup } = dns;
  dns.lookup = (_name, _options, done) => setImmediate(done, null, found);
  try {
    assert.match(await reasonOf(source.read()), /ECONNREFUSED/);
  } finally {
    dns.lookup = lookup;
  }
});

test("settings that could found the wrong cluster are refused", async () => {
  const clusterSecret = "a secret of some length";
  for (const [options, complaint] of [
    [{ clusterSecret, members: "a:1", clusterConf: "f" }, /only one of --members and --cluster-conf/],
    [{ clusterSecret, membersDns: "muster.test" }, /needs --expected-members/],
    [{ clusterSecret, expectedMembers: 3 }, /needs one of/],
    [{ clusterConf: "f" }, /needs MUSTER_CLUSTER_SECRET/],
    [{ addressServer: "file:///list" }, /http or https URL/],
  ]) {
    assert.match(await reasonOf(resolveSettings({ port: 0, ...options })), complaint);
  }
});

test.run();
