import assert from "node:assert/strict";
import { MAX_CONTENT_BYTES } from "#src/model/config.js";
import { md5 } from "../support/config-commands.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("configs over gRPC");
const SUCCESS = { resultCode: 200, errorCode: 0, success: true };
const opened = [];
let server;
let sdk;

async function open(options) {
  opened.push(await connect(server, options));
  return opened.at(-1);
}

const codesOf = ({ type, body }) => [type, body.resultCode, body.errorCode];

test.before(async () => {
  server = await startTestServer({ acceptors: 2, emptyServiceMs: 50 });
});

test.before.each(async () => {
  sdk = await open();
});

test.after.each(() => Promise.all(opened.splice(0).map(({ connection }) => connection.close())));
test.after(() => server.stop());

test("a query has every field that an SDK needs, and no null or empty tag", async () => {
  const content = 'a: "值"\r\n\u2028\\';
  await sdk.write("full", content, { additionMap: { type: "yaml", encryptedDataKey: "key" } });
  const { lastModified, ...rest } = (await sdk.query("full", { tenant: "public" })).body;
  assert.deepEqual(rest, {
    ...SUCCESS,
    content,
    md5: md5(content),
    contentType: "yaml",
    beta: false,
    encryptedDataKey: "key",
  });
  assert.ok(Math.abs(lastModified - Date.now()) < 600_000);
  await sdk.write("full", content, { additionMap: { type: "no-such-type" } });
  const { contentType, encryptedDataKey } = (await sdk.query("full")).body;
  assert.deepEqual([contentType, encryptedDataKey], ["text", undefined]);
});

test("an absent config is a typed 300 with the fields that Rust requires, and removing it succeeds", async () => {
  await sdk.remove("absent");
  for (const dataId of ["absent", ""]) {
    const reply = await sdk.query(dataId);
    assert.deepEqual(
      [...codesOf(reply), reply.body.lastModified, reply.body.beta],
      ["ConfigQueryResponse", 500, 300, 0, false],
    );
  }
});

test("the nulls of C# and Rust and the empty strings of Go mean unset", async () => {
  for (const unset of [null, ""]) {
    const additionMap = Object.fromEntries(
      ["type", "appName", "tag", "betaIps", "src_user", "encryptedDataKey", "config_tags"].map((key) => [
        key,
        unset,
      ]),
    );
    await sdk.write("unset", `with ${unset}`, { tenant: unset, casMd5: unset, additionMap });
    assert.equal((await sdk.query("unset", { tenant: unset, tag: unset })).body.content, `with ${unset}`);
    assert.deepEqual(await sdk.listen("unset", "", { tenant: unset, md5: unset }), [
      { dataId: "unset", group: "G", tenant: "" },
    ]);
  }
  await sdk.write("unset", "no map", { additionMap: null });
  await sdk.remove("unset", { tag: "" });
  assert.equal(await sdk.read("unset"), undefined);
});

test("input past a limit gets the code that Nacos gives, and nothing is stored", async () => {
  const cases = [
    [400, { dataId: "a b" }],
    [400, { dataId: "d".repeat(257) }],
    [400, { group: "" }],
    [400, { tenant: "n".repeat(65) }],
    [400, { content: " " }],
    [400, { content: "x".repeat(MAX_CONTENT_BYTES + 1) }],
    [500, { additionMap: { tag: "t".repeat(17) } }],
    [500, { additionMap: { config_tags: "a,b,c,d,e,f" } }],
    [500, { additionMap: { desc: "d".repeat(129) } }],
    [500, { additionMap: { use: "u".repeat(33) } }],
    [500, { additionMap: { effect: "e".repeat(33) } }],
    [500, { additionMap: { schema: "s".repeat(32_769) } }],
  ];
  for (const [errorCode, fields] of cases) {
    assert.deepEqual(codesOf(await sdk.publish("refused", "x", fields)), [
      "ConfigPublishResponse",
      500,
      errorCode,
    ]);
  }
  assert.deepEqual(codesOf(await sdk.publish("refused", { not: "text" })), ["ErrorResponse", 500, 502]);
  assert.deepEqual(codesOf(await sdk.publish("refused", "x", { additionMap: "tag=gray" })), [
    "ConfigPublishResponse",
    500,
    400,
  ]);
  assert.equal(await sdk.read("refused"), undefined);
  const { body } = await sdk.connection.send("ConfigBatchListenRequest", {
    configListenContexts: [{ dataId: "a b" }],
  });
  assert.deepEqual([body.errorCode, body.changedConfigs], [400, []]);
});

test("a stale compare-and-set is a typed failure, which SDKs do not retry", async () => {
  await sdk.write("cas", "one");
  assert.deepEqual(codesOf(await sdk.publish("cas", "two", { casMd5: md5("zero") })), [
    "ConfigPublishResponse",
    500,
    500,
  ]);
});

test("a tag is named to Java, and not to Go and Python, which cannot decode it", async () => {
  await sdk.write("tagged", "gray", { additionMap: { tag: "a:b" } });
  for (const [language, tag] of [
    ["Java", "a%3Ab"],
    ["Go", undefined],
    ["Python", undefined],
  ]) {
    const client = await open({ clientVersion: `Nacos-${language}-Client:v2.3.5` });
    const { body } = await client.query("tagged", { tag: "a:b" });
    assert.deepEqual([body.content, body.tag], ["gray", tag]);
  }
});

test("a beta goes by the address that a client reports, and removing it is announced", async () => {
  const tester = await open({ clientIp: "10.9.9.9" });
  await sdk.write("beta", "main");
  await sdk.write("beta", "trial", { additionMap: { betaIps: "10.9.9.9" } });
  const { content, beta } = (await tester.query("beta")).body;
  assert.deepEqual([content, beta, await sdk.read("beta")], ["trial", true, "main"]);
  const held = {};
  await tester.follow("beta", held);
  await sdk.remove("beta", { tag: "beta" });
  await eventually(() => assert.equal(held.content, "main"));
});

test("a notice carries the listener's spelling, and Go's odd ack counts", async () => {
  const go = await open({ manualAcks: true });
  const ackedBefore = await metric(server, "muster_config_notices_total", "acked");
  await go.listen("heard", "", { tenant: "public" });
  await sdk.write("heard", "x");
  const { type, body, ack } = await eventually(() => go.pushes[0] ?? assert.fail("no notice"));
  assert.deepEqual(
    [type, body.headers, body.tenant, body.dataId],
    ["ConfigChangeNotifyRequest", {}, "public", "heard"],
  );
  ack({ success: false });
  await eventually(async () =>
    assert.ok((await metric(server, "muster_config_notices_total", "acked")) > ackedBefore),
  );
  await go.connection.close();
  await eventually(async () => assert.equal(await metric(server, "muster_config_listens"), 0));
});

test("a change is in the trace feed", async () => {
  const events = [];
  const stop = server.onTrace((event) => event.type === "config" && events.push(event));
  await sdk.write("traced", "x", { additionMap: { src_user: "deployer" } });
  const { config, change, user, ip } = await eventually(() => events[0] ?? assert.fail("no event"));
  stop();
  assert.deepEqual([config.dataId, change, user, ip], ["traced", "created", "deployer", "127.0.0.1"]);
});

test("a lock is given once, and anybody may release it", async () => {
  const other = await open({ module: "lock" });
  const lock = async ({ connection }, lockOperationEnum, lockType = "NACOS_LOCK") =>
    (
      await connection.send("LockOperationRequest", {
        lockOperationEnum,
        lockInstance: { key: "job", lockType, expiredTime: 600_000 },
      })
    ).body;
  assert.equal(sdk.connection.serverAbilities.lock, true);
  assert.deepEqual(await lock(sdk, "ACQUIRE"), { ...SUCCESS, result: true });
  assert.deepEqual(await lock(other, "ACQUIRE"), { ...SUCCESS, result: false });
  assert.deepEqual(
    [(await lock(other, "RELEASE")).result, (await lock(other, "ACQUIRE")).result],
    [true, true],
  );
  assert.deepEqual(
    [(await lock(sdk, "EXPIRE")).success, (await lock(sdk, "ACQUIRE", "OTHER")).success],
    [false, false],
  );
});

test("a fuzzy watch of services hears of those that exist, come and go", async () => {
  const [watcher, provider] = [await open({ module: "naming" }), await open({ module: "naming" })];
  const service = { namespace: "public", groupName: "G", instance: { ip: "10.0.0.1", port: 80 } };
  const instance = (type, serviceName) =>
    provider.connection.request("InstanceRequest", { ...service, type, serviceName });
  const news = () =>
    watcher.pushes.map(({ type, body }) => {
      const { serviceKey, changedType } = body.contexts?.[0] ?? body;
      return [type, body.syncType, serviceKey, changedType].join(" ").trim();
    });
  const heard = (count) => eventually(() => assert.equal(watcher.pushes.length, count));
  assert.equal(watcher.connection.serverAbilities.fuzzyWatch, true);
  await instance("registerInstance", "order-api");
  await watcher.connection.request("NamingFuzzyWatchRequest", {
    groupKeyPattern: "public>>*>>order*",
    watchType: "WATCH",
    initializing: true,
  });
  await heard(2);
  await instance("registerInstance", "unrelated");
  await instance("registerInstance", "order-web");
  await heard(3);
  await instance("deregisterInstance", "order-api");
  await heard(4);
  assert.deepEqual(news(), [
    "NamingFuzzyWatchSyncRequest FUZZY_WATCH_INIT_NOTIFY public@@G@@order-api ADD_SERVICE",
    "NamingFuzzyWatchSyncRequest FINISH_FUZZY_WATCH_INIT_NOTIFY",
    "NamingFuzzyWatchChangeNotifyRequest FUZZY_WATCH_RESOURCE_CHANGED public@@G@@order-web ADD_SERVICE",
    "NamingFuzzyWatchChangeNotifyRequest FUZZY_WATCH_RESOURCE_CHANGED public@@G@@order-api DELETE_SERVICE",
  ]);
});

test("one fuzzy pattern too many gets the code on which Java backs off", async () => {
  const watch = (n) =>
    sdk.connection.send("ConfigFuzzyWatchRequest", {
      groupKeyPattern: `public>>*>>p${n}*`,
      watchType: "WATCH",
      receivedGroupKeys: null,
    });
  for (let n = 0; n < 20; n++) assert.deepEqual((await watch(n)).body, SUCCESS);
  assert.deepEqual(codesOf(await watch(20)), ["ConfigFuzzyWatchResponse", 500, 50310]);
});

test.run();
