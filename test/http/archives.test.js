import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import * as assert from "uvu/assert";
import yazl from "yazl";
import { unzip } from "#src/wire/archive-zip.js";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("import, export and clone");

const CONTENT = "名称: 订单\r\nport: 80\r\n";
const METADATA = "metadata:\n- {group: G, dataId: app.yml, type: yaml, desc: 订单服务, appName: shop}\n";

/** Exported by Nacos 2.5.1 from two configs: `a.yaml` with an app name and a description, and `1.10`. */
const fromNacos = (name) => readFileSync(new URL(`archives/nacos-2.5.1-${name}.zip`, import.meta.url));

function zipOf(files) {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(files)) {
    if (name.endsWith("/")) zip.addEmptyDirectory(name);
    else zip.addBuffer(Buffer.from(content), name, { compress: false });
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** For names and bytes that no well-behaved writer produces. Both must have the same length. */
const patched = (zip, from, to) => Buffer.from(zip.toString("latin1").replaceAll(from, to), "latin1");

let namespaces = 0;
async function newNamespace(http) {
  const id = `ns${++namespaces}`;
  await http("POST /v2/console/namespace", { namespaceId: id, namespaceName: id });
  return id;
}

async function upload(http, zip, query) {
  const body = new FormData();
  body.set("file", new Blob([await zip]), "配置.zip");
  return (await http("POST /v1/cs/configs?import=true", query, { body })).json;
}

/** Imports into a new namespace, and gives the report and what the namespace then holds. */
async function imported(http, zip) {
  const tenant = await newNamespace(http);
  const { code, message, data } = await upload(http, zip, { namespace: tenant });
  const configs = {};
  for (const { group, dataId } of (await http("GET /v1/cs/history/configs", { tenant })).json) {
    const { json } = await http("GET /v1/cs/configs?show=all", { tenant, group, dataId });
    configs[`${group}/${dataId}`] = [json.content, json.type, json.appName, json.desc];
  }
  const skipped = Object.fromEntries(
    (data.unrecognizedData ?? []).map(({ itemName, reason }) => [itemName, reason]),
  );
  return { code, message, data, tenant, configs, skipped };
}

test("both of Nacos's own layouts import", async ({ http }) => {
  const plain = ["a\r\nb", "text", "", null];
  assert.equal((await imported(http, fromNacos("export"))).configs, {
    "G/1.10": plain,
    "G/a.yaml": ["y", "yaml", "shop", null],
  });
  assert.equal((await imported(http, fromNacos("export-v2"))).configs, {
    "G/1.10": plain,
    "G/a.yaml": ["y", "yaml", "shop", "中文"],
  });
});

test("every detail survives an export and an import", async ({ http }) => {
  const tenant = await newNamespace(http);
  const name = { group: "no", dataId: "1.10" };
  const details = { type: "yaml", desc: "null", appName: "a: #b", use: "x", encryptedDataKey: "a2V5" };
  await http(
    "POST /v1/cs/configs",
    { tenant, ...name },
    { form: { content: CONTENT, config_tags: "a,b", ...details } },
  );
  const { bytes, headers } = await http("GET /v1/cs/configs?exportV2=true&ids=", { tenant });
  assert.match(headers.get("content-disposition"), /^attachment;filename=nacos_config_export_\d{14}\.zip$/);
  const copy = await imported(http, bytes);
  const { json } = await http("GET /v1/cs/configs?show=all", { tenant: copy.tenant, ...name });
  assert.equal(json, { ...json, content: CONTENT, configTags: "a,b", ...details });

  const old = await unzip((await http("GET /v1/cs/configs?export=true", { ids: json.id })).bytes);
  assert.is(old.find((file) => file.name === ".meta.yml").content.toString(), "no.1~10.app=a: #b\r\n");
});

test("an archive zipped again on a desktop gives the same configs", async ({ http }) => {
  const expected = { "G/app.yml": [CONTENT, "yaml", "shop", "订单服务"] };
  const onMac = await imported(
    http,
    zipOf({
      "导出/": "",
      "导出/.DS_Store": "\0",
      "导出/.metadata.yml": METADATA,
      "导出/G/app.yml": CONTENT,
      "__MACOSX/导出/._.metadata.yml": "\0",
      "__MACOSX/导出/G/._app.yml": "\0",
    }),
  );
  assert.equal(onMac.configs, expected);
  assert.equal(Object.values(onMac.skipped), Array(3).fill("it was left by a desktop"));

  const saved = `\ufeff\r\n${METADATA.replaceAll("\n", "\r\n")}\r\n`;
  const zip = await zipOf({ ".metadata.yml": saved, "G/app.yml": CONTENT, "G/Thumbs.db": "\0" });
  const onWindows = await imported(http, patched(zip, "G/", "G\\"));
  assert.equal(onWindows.configs, expected);
  assert.equal(Object.keys(onWindows.skipped), ["G/Thumbs.db"]);
});

test("without a list, a wrapping folder is seen through and types follow extensions", async ({ http }) => {
  const { configs, skipped } = await imported(
    http,
    zipOf({ "backup/G/a.yml": "a", "backup/H/b.json": "{}", "backup/README.txt": "hello" }),
  );
  assert.equal(configs, { "G/a.yml": ["a", "yaml", "", null], "H/b.json": ["{}", "json", "", null] });
  assert.equal(skipped, { "backup/README.txt": "its path is not backup/group/dataId" });
});

test("each entry that cannot be imported is named with the reason, and the rest go in", async ({ http }) => {
  const listed = ["good", "gbk", "damaged", "blank", "a b", "absent"].map(
    (id) => `- {group: G, dataId: ${id}}`,
  );
  const zip = await zipOf({
    ".metadata.yml": `metadata:\n${listed.join("\n")}`,
    "G/good": "fine",
    "G/gbk": Buffer.from([0xd6, 0xd0]),
    "G/damaged": "intact",
    "G/blank": " ",
    "G/a b": "x",
    "G/unlisted": "x",
    "up/up/escape": "x",
  });
  const { configs, skipped, data } = await imported(
    http,
    patched(patched(zip, "intact", "broken"), "up/up/", "../../"),
  );
  assert.equal(Object.keys(configs), ["G/good"]);
  assert.equal(skipped, {
    "G/gbk": "it is not UTF-8 text",
    "G/damaged": "it is damaged: its checksum differs",
    "G/unlisted": "it is not listed in .metadata.yml",
    "../../escape": "its path is not group/dataId",
    "G/absent": "it is listed in .metadata.yml but has no file",
  });
  assert.equal(
    data.failData.map(({ dataId }) => dataId),
    ["blank", "a b"],
  );
});

test("an archive that is wrong as a whole imports nothing", async ({ http }) => {
  const bomb = await zipOf({ "G/a": "x" });
  bomb.writeUInt16LE(8, bomb.indexOf("PK\x01\x02") + 10);
  bomb.writeUInt32LE(2 ** 30, bomb.indexOf("PK\x01\x02") + 24);
  for (const [zip, code, cause] of [
    [Buffer.from("not a zip"), 100004, "cannot be read as a zip"],
    [bomb, 100004, "unpacks to more than"],
    [zipOf({ "G/a": "x", ".metadata.yml": "metadata: [" }), 100002, ".metadata.yml is not YAML"],
    [zipOf({ "G/a": "x", ".metadata.yml": "metadata:\n- group: G" }), 100002, "item 1"],
    [zipOf({ "G/a": "x", ".meta.yml": "G.a.app=shop\nnonsense" }), 100002, "line 2"],
    [zipOf({ "notes.txt": "x" }), 100005, "holds no configs"],
  ]) {
    const result = await imported(http, zip);
    assert.equal([result.code, result.configs], [code, {}]);
    assert.match(result.message, cause);
  }
  assert.is((await upload(http, zipOf({ "G/a": "x" }), { namespace: "unknown" })).code, 100001);
});

test("the policy decides what happens to a config that exists", async ({ http }) => {
  const { tenant } = await imported(http, zipOf({ "G/b": "old" }));
  const counts = async (policy) => {
    const { data } = await upload(http, zipOf({ "G/a": "new", "G/b": "new", "G/c": "new" }), {
      namespace: tenant,
      policy,
    });
    const { text } = await http("GET /v1/cs/configs", { tenant, group: "G", dataId: "b" });
    return [data.succCount, data.skipCount, data.failData?.length, text];
  };
  assert.equal(await counts("ABORT"), [1, 1, 1, "old"]);
  assert.equal(await counts("SKIP"), [1, 2, undefined, "old"]);
  assert.equal(await counts("OVERWRITE"), [3, 0, undefined, "new"]);
});

test("a config is cloned under a new name", async ({ http }) => {
  const { tenant } = await imported(http, zipOf({ ".metadata.yml": METADATA, "G/app.yml": CONTENT }));
  const [{ id }] = (await http("GET /v1/cs/history/configs", { tenant })).json;
  const clone = (place, list) =>
    http(place, {}, { body: JSON.stringify(list), headers: { "content-type": "application/json" } });
  assert.is(
    (
      await clone(`POST /v1/cs/configs?clone=true&tenant=&namespaceId=${tenant}`, [
        { cfgId: id, dataId: "copy" },
      ])
    ).json.data.succCount,
    1,
  );
  const { json } = await http("GET /v1/cs/configs?show=all", { group: "G", dataId: "copy" });
  assert.equal([json.content, json.desc], [CONTENT, "订单服务"]);
  const V3 = `POST /v3/admin/cs/config/clone?namespaceId=${tenant}`;
  assert.is((await clone(V3, [{ configId: id, targetGroupName: "H" }])).json.data.succCount, 1);
  const marked = `\ufeff${JSON.stringify([{ configId: id, targetGroupName: "MARKED" }])}\r\n`;
  const asSaved = await http(V3, {}, { body: marked, headers: { "content-type": "application/json" } });
  assert.is(asSaved.json.data.succCount, 1, "a byte-order mark changes nothing");
  assert.is((await clone(V3, [])).json.code, 100006);
  assert.match((await clone(V3, [{ configId: 999_999 }])).json.message, "999999");
});

test("an export of nothing still has Nacos's list", async ({ http }) => {
  const files = await unzip((await http("GET /v1/cs/configs?exportV2=true&dataId=absent")).bytes);
  assert.equal(
    files.map(({ name, content }) => [name, `${content}`]),
    [[".metadata.yml", "metadata: []\n"]],
  );
});

test("a name that would unpack outside its folder is not exported", async ({ http }) => {
  await http("POST /v1/cs/configs", { tenant: "dots", group: "..", dataId: "a", content: "x" });
  const { status, text } = await http("GET /v1/cs/configs?exportV2=true", { tenant: "dots" });
  assert.is(status, 400);
  assert.match(text, '"../a"');
});

test.run();
