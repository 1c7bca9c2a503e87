import assert from "node:assert/strict";
import { md5 } from "../support/config-commands.js";
import { connect } from "../support/config-sdk.js";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("releasing configs over HTTP");

const key = (dataId, fields) => ({ dataId, groupName: "G", ...fields });
const ours = (http, method, path, query) => http(`${method} /v3/muster/config/${path}`, query);
const publish = (http, dataId, content, fields) =>
  http("POST /v3/admin/cs/config", key(dataId, { content, ...fields }));
const read = async (http, dataId, fields) =>
  (await http("GET /v3/client/cs/config", key(dataId, fields))).json.data?.content;
const batch = (http, body, query) =>
  http("POST /v3/muster/config/batch", query, {
    body: typeof body === "string" ? body : JSON.stringify(body),
    headers: { "content-type": "application/json" },
  });

test("a batch is published whole, or not at all when one condition fails", async ({ http }) => {
  await publish(http, "pool", "old");
  const configs = (casMd5) => [
    key("url", { content: "new url", desc: "where", ifAbsent: true }),
    key("pool", { content: "new pool", casMd5 }),
  ];
  const refused = await batch(http, configs(md5("other")));
  assert.equal(refused.status, 409);
  assert.match(refused.json.data, /"pool".*has changed/);
  assert.equal(await read(http, "url"), undefined);
  assert.equal((await batch(http, configs(md5("old")))).json.data, true);
  assert.deepEqual([await read(http, "url"), await read(http, "pool")], ["new url", "new pool"]);
  assert.equal((await http("GET /v3/admin/cs/config", key("url"))).json.data.desc, "where");
});

test("a batch saved with a byte-order mark goes into the namespace of the query", async ({ http }) => {
  const body = `\ufeff${JSON.stringify([key("marked", { content: "x" })])}\r\n`;
  await batch(http, body, { namespaceId: "dev" });
  assert.equal(await read(http, "marked", { namespaceId: "dev" }), "x");
});

test("a batch with a misspelled field or a bad entry publishes nothing", async ({ http }) => {
  const good = key("innocent", { content: "x" });
  for (const [body, message] of [
    [[good, key("b", { content: "x", betaIPs: "10.0.0.1" })], /"betaIPs" is not a field/],
    [[good, key("b")], /configs\.1\.content is required/],
    [[good, good], /names a config twice/],
    [good, /must be a JSON array/],
    [[], /must be a JSON array/],
    ["", /not valid JSON/],
  ]) {
    const { status, json } = await batch(http, body);
    assert.equal(status, 400);
    assert.match(json.data, message);
  }
  assert.equal(await read(http, "innocent"), undefined);
});

test("a label rule reaches the connections that have the labels, and all once promoted", async (context) => {
  const { http, server } = context;
  const canary = await connect(server, { labels: { app_zone: "east", app_ring: "0" } });
  const other = await connect(server, { labels: { app_zone: "east" } });
  const served = () => Promise.all([canary, other].map((sdk) => sdk.read("flags")));
  await publish(http, "flags", "main");
  const rule = { name: "canary", labels: "zone=east, ring=0", content: "gray" };
  assert.equal((await ours(http, "POST", "gray", key("flags", { ...rule, labels: "zone" }))).status, 400);
  await ours(http, "POST", "gray", key("flags", rule));
  assert.deepEqual(await served(), ["gray", "main"]);

  const named = key("flags", { grayName: "label_canary" });
  assert.equal((await ours(http, "GET", "gray", named)).json.data.content, "gray");
  await ours(http, "POST", "gray/promote", named);
  assert.deepEqual(await served(), ["gray", "gray"]);
  assert.equal((await ours(http, "GET", "gray", named)).status, 404);
  assert.equal((await ours(http, "POST", "gray/promote", named)).status, 404);
  await Promise.all([canary, other].map(({ connection }) => connection.close()));
});

test("gray versions are listed in order, and abandoning needs the name of one", async ({ http }) => {
  for (const fields of [{}, { tag: "blue" }, { betaIps: "10.0.0.1" }])
    await publish(http, "many", "x", fields);
  const listed = async () =>
    (await ours(http, "GET", "gray/list", key("many"))).json.data.map(({ grayName, rule }) => [
      grayName,
      rule,
    ]);
  const blue = ["tag_blue", { kind: "tag", tag: "blue" }];
  assert.equal((await ours(http, "DELETE", "gray", key("many", { grayName: " " }))).status, 400);
  assert.deepEqual(await listed(), [["beta", { kind: "ips", ips: ["10.0.0.1"] }], blue]);
  await ours(http, "DELETE", "gray", key("many", { grayName: "beta" }));
  assert.deepEqual([await listed(), await read(http, "many")], [[blue], "x"]);
});

test("a rollback restores either side of a history record", async ({ http }) => {
  for (const content of ["one", "two"]) await publish(http, "undone", content);
  const [{ id: nid }] = (await http("GET /v3/admin/cs/history/list", key("undone"))).json.data.pageItems;
  await ours(http, "POST", "rollback", key("undone", { nid }));
  assert.equal(await read(http, "undone"), "one");
  await ours(http, "POST", "rollback", key("undone", { nid, to: "after" }));
  assert.equal(await read(http, "undone"), "two");
  assert.equal((await ours(http, "POST", "rollback", key("another", { nid }))).status, 404);
});

test("a retention limit that is not given stays as it was", async ({ http }) => {
  await ours(http, "PUT", "retention", { maxAgeMs: 86_400_000 });
  assert.equal((await ours(http, "PUT", "retention", { maxBytes: -1 })).status, 400);
  const { maxAgeMs, maxBytes } = (await ours(http, "GET", "retention")).json.data;
  assert.deepEqual([maxAgeMs, maxBytes], [86_400_000, 512 * 2 ** 20]);
});

test.run();
