import * as assert from "uvu/assert";
import { md5 } from "../support/config-commands.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("configs over HTTP");

const key = (dataId, fields) => ({ dataId, group: "G", ...fields });
const publish = (http, dataId, content, fields, headers) =>
  http("POST /v1/cs/configs", {}, { form: key(dataId, { content, ...fields }), headers });
const read = (http, dataId, fields) => http("GET /v1/cs/configs", key(dataId, fields));

function poll(http, entries, headers, signal) {
  const form = { "Listening-Configs": entries.map((fields) => `${fields.join("\x02")}\x01`).join("") };
  return http(
    "POST /v1/cs/configs/listener",
    {},
    { form, signal, headers: { "Long-Pulling-Timeout": "30000", ...headers } },
  );
}

function untilListeners(http, dataId, expected) {
  return eventually(async () =>
    assert.equal(
      (await http("GET /v1/cs/configs/listener", key(dataId))).json.lisentersGroupkeyStatus,
      expected,
    ),
  );
}

test("a content comes back byte for byte, through every door and spelling of the default namespace", async ({
  http,
  server,
}) => {
  const content = "\ufeff  名称: 100% a+b&c\r\n\r\n";
  await publish(http, "exact", content, {
    tenant: "public",
    type: "yaml",
    encryptedDataKey: "k\r\nSet-Cookie: x",
  });
  const { bytes, headers } = await read(http, "exact");
  assert.equal(bytes, Buffer.from(content));
  assert.equal([headers.get("content-md5"), headers.get("config-type")], [md5(content), "yaml"]);
  assert.is(headers.get("encrypted-data-key"), "k%0D%0ASet-Cookie: x");
  assert.is((await http("GET /v2/cs/config", key("exact", { namespaceId: "public" }))).json.data, content);
  assert.is(
    (await http("GET /v3/admin/cs/config", { dataId: "exact", groupName: "G" })).json.data.content,
    content,
  );
  const sdk = await connect(server);
  assert.is(await sdk.read("exact"), content);
  await sdk.connection.close();
});

test("a long content sent as a multipart field is kept whole", async ({ http }) => {
  const body = new FormData();
  body.set("content", "x".repeat(2_000_000));
  await http("POST /v1/cs/configs", key("multipart"), { body });
  assert.is((await read(http, "multipart")).bytes.length, 2_000_000);
});

test("each version tells of an absent config in its own way", async ({ http }) => {
  await publish(http, "gone", "x");
  assert.is((await http("DELETE /v1/cs/configs", key("gone", { tenant: "public" }))).text, "true");
  assert.is((await read(http, "gone")).status, 404);
  const v2 = await http("GET /v2/cs/config", key("gone"));
  const v3 = await http("GET /v3/client/cs/config", { dataId: "gone", groupName: "G" });
  assert.equal([v2.status, v2.json.code, v3.status, v3.json.code], [404, 20004, 200, 20004]);
});

test("a publish with a stale MD5 changes nothing", async ({ http }) => {
  await publish(http, "cas", "one");
  assert.is((await publish(http, "cas", "two", {}, { casMd5: md5("other") })).status, 500);
  assert.is((await read(http, "cas")).text, "one");
  assert.is((await publish(http, "cas", "two", {}, { casMd5: md5("one") })).text, "true");
});

test("a beta goes by the socket's address, whatever a header claims", async ({ http }) => {
  await publish(http, "beta", "main");
  await publish(http, "beta", "trial", {}, { betaIps: "127.0.0.9" });
  const claimed = await http("GET /v1/cs/configs", key("beta"), {
    headers: { "X-Forwarded-For": "127.0.0.9" },
  });
  assert.is(claimed.text, "main");
  await publish(http, "beta", "trial", {}, { betaIps: "127.0.0.9,127.0.0.1" });
  const { text, headers } = await read(http, "beta");
  assert.equal([text, headers.get("isbeta")], ["trial", "true"]);
  assert.is((await read(http, "beta", { beta: true })).json.data.betaIps, "127.0.0.9,127.0.0.1");
  await http("DELETE /v1/cs/configs", key("beta", { beta: 1 }));
  assert.is((await read(http, "beta")).text, "main");
});

test("a tag is published, read and deleted beside the main content", async ({ http }) => {
  await publish(http, "tagged", "main");
  await publish(http, "tagged", "blue", { tag: "blue" });
  assert.is((await read(http, "tagged", { tag: "blue" })).text, "blue");
  await http("DELETE /v1/cs/configs", key("tagged", { tag: "blue" }));
  assert.is((await read(http, "tagged", { tag: "blue" })).status, 404);
  assert.is((await read(http, "tagged")).text, "main");
});

test("a held poll wakes on a publish and on a delete, with the tenant as it was sent", async ({ http }) => {
  const created = poll(http, [
    ["quiet", "G", ""],
    ["polled", "G", "", "public"],
  ]);
  await untilListeners(http, "polled", { "127.0.0.1": "" });
  await publish(http, "polled", "one");
  assert.is((await created).text, "polled%02G%02public%01\n");

  const deleted = poll(http, [["polled", "G", md5("one"), ""]]);
  await untilListeners(http, "polled", { "127.0.0.1": md5("one") });
  await http("DELETE /v1/cs/configs", key("polled"));
  assert.is((await deleted).text, "polled%02G%01\n");
});

test("what changed between two polls is told at once, and then the listener is left quiet", async ({
  http,
}) => {
  await publish(http, "missed", "new");
  const stale = [
    ["missed", "G", md5("old")],
    ["never", "G", md5("old")],
  ];
  assert.is((await poll(http, stale)).text, "missed%02G%01never%02G%01\n");
  const current = [
    ["missed", "G", md5("new")],
    ["never", "G", ""],
  ];
  for (const headers of [{ "Long-Pulling-Timeout": "1" }, { "Long-Pulling-Timeout-No-Hangup": "true" }]) {
    const { status, text } = await poll(http, current, headers);
    assert.equal([status, text], [200, ""]);
  }
});

test("a poll whose client has gone leaves nothing behind", async ({ http }) => {
  const leaving = new AbortController();
  const held = poll(http, [["left", "G", ""]], {}, leaving.signal).catch(({ name }) => name);
  await untilListeners(http, "left", { "127.0.0.1": "" });
  leaving.abort();
  assert.is(await held, "AbortError");
  await untilListeners(http, "left", {});
});

test("a malformed or oversized poll is refused", async ({ http }) => {
  assert.match(
    (
      await poll(http, [
        ["a", "G", ""],
        ["b", "G"],
      ])
    ).text,
    "entry 2 is not",
  );
  assert.match((await poll(http, Array(10_001).fill(["a", "G", ""]))).text, "more than 10000");
  assert.match((await poll(http, [["a b", "G", ""]])).text, "Listening-Configs.0.dataId may hold only");
});

test("configs are searched, described and deleted by id", async ({ http }) => {
  const tenant = "found";
  await publish(http, "db.yaml", "url: mysql", {
    tenant,
    desc: "数据库",
    config_tags: "prod,db",
    appName: "shop",
  });
  await publish(http, "db.json", "{}", { tenant });
  const search = async (path, fields) =>
    (await http(`GET ${path}`, { tenant, dataId: "", group: "", ...fields })).json.pageItems;
  assert.is((await search("/v1/cs/configs?search=accurate", { dataId: "db*" })).length, 0);
  const found = await search("/v1/cs/configs?search=blur", { dataId: "db*" });
  assert.equal(
    found.map(({ content }) => content),
    ["{}", "url: mysql"],
  );
  assert.is((await search("/v2/cs/config/searchDetail", { config_detail: "*mysql*" })).length, 1);
  const { desc, configTags, appName } = (await read(http, "db.yaml", { tenant, show: "all" })).json;
  assert.equal([desc, configTags, appName], ["数据库", "prod,db", "shop"]);

  await http("DELETE /v1/cs/configs?delType=ids", { ids: found[0].id });
  const left = (await http("GET /v3/admin/cs/history/configs", { namespaceId: tenant })).json.data;
  assert.equal(
    left.map(({ dataId }) => dataId),
    ["db.yaml"],
  );
});

test("history shows what a rollback would restore", async ({ http }) => {
  for (const content of ["one", "two"]) await publish(http, "past", content, { src_user: "release" });
  await http("DELETE /v1/cs/configs", key("past"));
  const { pageItems } = (await http("GET /v1/cs/history?search=accurate", key("past"))).json;
  const records = await Promise.all(
    pageItems.map(({ id }) => http("GET /v1/cs/history", key("past", { nid: id }))),
  );
  assert.equal(
    records.map(({ json }) => `${json.opType} ${json.content}`),
    ["D two", "U one", "I one"],
  );
  const { data } = (await http("GET /v2/cs/history/detail", key("past", { nid: pageItems[1].id }))).json;
  assert.equal([data.originalContent, data.updatedContent, data.srcUser], ["one", "two", "release"]);
  assert.is((await http("GET /v1/cs/history", key("other", { nid: pageItems[0].id }))).status, 404);
});

test("namespaces are the same in every version", async ({ http }) => {
  const V1 = "/v1/console/namespaces";
  assert.is((await http(`POST ${V1}`, { customNamespaceId: "dev", namespaceName: "开发" })).text, "true");
  assert.is((await http(`POST ${V1}`, { customNamespaceId: "dev", namespaceName: "again" })).text, "false");
  await http("PUT /v2/console/namespace", {
    namespaceId: "dev",
    namespaceName: "Dev",
    namespaceDesc: "shared",
  });
  const { data } = (await http(`GET ${V1}`)).json;
  assert.equal([data[0].namespace, data[0].namespaceShowName], ["", "public"]);
  assert.is(data.find(({ namespace }) => namespace === "dev").namespaceDesc, "shared");
  assert.is((await http("GET /v3/admin/core/namespace/list")).json.data[0].namespace, "public");
  await http("DELETE /v3/admin/core/namespace", { namespaceId: "dev" });
  assert.is((await http(`GET ${V1}?checkNamespaceIdExist=true`, { customNamespaceId: "dev" })).text, "false");
  assert.is((await http("GET /v2/console/namespace", { namespaceId: "dev" })).json.code, 22001);
});

test.run();
