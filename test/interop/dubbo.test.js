import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { ok } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { temporaryDirectory } from "../support/server.js";
import { Apps, exactly, keepCalling } from "./support/apps.js";
import { addressesOf, killAll, registered, startClusterWithLogin } from "./support/cluster.js";
import { LOOPBACK_NAME } from "./support/java.js";
import { slowSuite } from "./support/slow.js";

const test = slowSuite("Dubbo");
const INTERFACE = "shop.Wide";
const METHODS = Array.from({ length: 100 }, (_, index) => `findOrdersByCriterion${index + 100}`);
let apps;
let cluster;
let first;
let consumers;

async function generateInterface() {
  const file = join(temporaryDirectory(), "Wide.java");
  const methods = METHODS.map((name) => `  String ${name}(String order);\n`).join("");
  await writeFile(file, `package shop;\n\npublic interface Wide {\n${methods}}\n`);
  return file;
}

function nacosUrl() {
  const [address, ...others] = addressesOf(cluster.nodes);
  const account = Object.entries(cluster.account).map(([key, value]) => `&${key}=${value}`);
  return `nacos://${address}?backup=${others.join()}${account.join("")}`;
}

function publish(dataId, content) {
  return ok(cluster.admin("POST /v1/cs/configs", {}, { form: { dataId, group: "dubbo", content } }));
}

function stored(dataId, group) {
  return eventually(async () => (await ok(cluster.admin("GET /v1/cs/configs", { dataId, group }))).text);
}

/** An application is told only where the config centre is. It learns of the registry and the metadata store there. */
function start(name, label, properties) {
  return apps.start(label, {
    "dubbo.application.name": name,
    "dubbo.config-center.address": nacosUrl(),
    "dubbo.application.logger": "slf4j",
    "dubbo.application.qos-enable": false,
    "dubbo.metrics.enable-collector-sync": false,
    "dubbo.metrics.export-metrics-service": false,
    "dubbo.network.interface.ignored": ".*",
    ...properties,
  });
}

async function startProvider(label) {
  const port = await freePort();
  const protocol = {
    "dubbo.protocol.name": "dubbo",
    "dubbo.protocol.host": LOOPBACK_NAME,
    "dubbo.protocol.port": port,
  };
  return { port, app: await start("provider", label, protocol) };
}

/** Dubbo 2 finds providers by interface. Dubbo 3 finds them by application, through the metadata store. */
function startConsumer(discovery) {
  return start("consumer", `consumer by ${discovery}`, {
    "dubbo.application.service-discovery.migration": `FORCE_${discovery}`,
    "dubbo.consumer.cluster": "failfast",
    "dubbo.consumer.loadbalance": "random",
    "dubbo.consumer.timeout": 20_000,
  });
}

function servedBy(...labels) {
  const check = (answers) => exactly(...labels)(answers.map((answer) => answer?.split(" ")[0]));
  return Promise.all(consumers.map((calls) => calls.settle(check, 40)));
}

test.before(async () => {
  apps = await Apps.build("dubbo", "DubboApp", [await generateInterface()]);
  cluster = await startClusterWithLogin(["public"]);
  const settings = [
    `dubbo.registry.address=${nacosUrl()}`,
    `dubbo.metadata-report.address=${nacosUrl()}`,
    "dubbo.application.metadata-type=remote",
    "dubbo.application.register-mode=all",
  ];
  await publish("dubbo.properties", settings.join("\n"));
  await stored("dubbo.properties", "dubbo");
  first = await startProvider("first");
  await registered(cluster, "provider", 1);
  consumers = await Promise.all(
    ["INTERFACE", "APPLICATION"].map(async (discovery) => keepCalling(await startConsumer(discovery))),
  );
});
test.after(() => Promise.all([apps?.killAll(), killAll(cluster?.nodes ?? [])]));

test("consumers call all 100 methods, whether they discover by interface or by application", async () => {
  const answers = METHODS.map((method) => `first ran ${method} on 订单`);
  await Promise.all(consumers.map((calls) => calls.settle(exactly(...answers), METHODS.length)));
});

test("the registry and the metadata store describe every method", async () => {
  const [byInterface] = await registered(cluster, `providers:${INTERFACE}::`, 1);
  assert.equal(byInterface.metadata.methods.split(",").sort(), METHODS);
  assert.is(await stored(INTERFACE, "mapping"), "provider");

  const [byApplication] = await registered(cluster, "provider", 1);
  const { services } = JSON.parse(
    await stored("provider", byApplication.metadata["dubbo.metadata.revision"]),
  );
  assert.equal(services[`${INTERFACE}:dubbo`].params.methods.split(",").sort(), METHODS);
  const definition = JSON.parse(await stored(`${INTERFACE}:::provider:provider`, "dubbo"));
  assert.equal(definition.methods.map(({ name }) => name).sort(), METHODS);
});

test("a second provider joins, a routing rule sends it every call, and the first leaves", async () => {
  const second = await startProvider("second");
  await servedBy("first", "second");

  const dataId = `${INTERFACE}::.condition-router`;
  const rule = { configVersion: "v3.0", scope: "service", key: INTERFACE, enabled: true, force: true };
  await publish(dataId, JSON.stringify({ ...rule, conditions: [`=> port = ${second.port}`] }));
  await servedBy("second");
  await first.app.end();
  await registered(cluster, "provider", 1);
  await registered(cluster, `providers:${INTERFACE}::`, 1);
  await ok(cluster.admin("DELETE /v1/cs/configs", { dataId, group: "dubbo" }));
  await servedBy("second");
});

test("no call fails while each node in turn is killed, and a provider that joins afterwards is found", async () => {
  for (const node of cluster.nodes) {
    await node.stop("SIGKILL");
    await servedBy("second");
    await node.spawn().ready();
  }
  await startProvider("third");
  await servedBy("second", "third");
});

test.run();
