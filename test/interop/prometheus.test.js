import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { ADMIN_PASSWORD, createUser, logIn, ok, passwordOf, tryLogin } from "../access/support.js";
import { adminAt, at } from "../events/support.js";
import { eventually } from "../support/eventually.js";
import { connectNaming, service } from "../support/naming.js";
import { freePort } from "../support/ports.js";
import { startProcesses } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";
import { suite } from "../support/uvu.js";
import { ALERT_CASES } from "./support/alert-cases.js";

/* Needs `prometheus` and `promtool` on the PATH. */

const shipped = (name) => new URL(`../../docs/deploy/monitoring/${name}`, import.meta.url);
const rules = parse(readFileSync(shipped("alerts.yml"), "utf8")).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(readFileSync(shipped("dashboard.json"), "utf8"));
const folder = temporaryDirectory();
copyFileSync(shipped("alerts.yml"), join(folder, "alerts.yml"));
// As `echo` would write it.
writeFileSync(join(folder, "muster-password"), `${passwordOf("prometheus")}\n`);

const promtool = (args, input) =>
  execFileSync("promtool", args, { cwd: folder, input, encoding: "utf8", stdio: "pipe" });

const files = suite("Prometheus's own checks");

files("the example configuration and the rules are valid", () => {
  copyFileSync(shipped("prometheus.yml"), join(folder, "example.yml"));
  assert.match(promtool(["check", "config", "example.yml"]), new RegExp(`${rules.length} rules found`));
});

files("each alert fires past its threshold and not short of it", () => {
  assert.deepEqual(
    Object.keys(ALERT_CASES),
    rules.map(({ alert }) => alert),
  );
  const inJob = (series, job) => {
    const [name, labels = "}"] = series.split("{");
    return `${name}{job="${job}",instance="node",${labels}`;
  };
  const tests = Object.entries(ALERT_CASES).map(([alert, series]) => ({
    name: alert,
    interval: "1m",
    input_series: series.flatMap(([name, firing, quiet]) => [
      { series: inJob(name, "muster-ill"), values: firing },
      { series: inJob(name, "muster-well"), values: quiet },
    ]),
    promql_expr_test: [
      {
        expr: `group by (job) (ALERTS{alertname="${alert}", alertstate="firing"})`,
        eval_time: "1h",
        exp_samples: [{ labels: '{job="muster-ill"}', value: 1 }],
      },
    ],
  }));
  writeFileSync(join(folder, "cases.yml"), stringify({ rule_files: ["alerts.yml"], tests }));
  assert.match(promtool(["test", "rules", "cases.yml"]), /SUCCESS/);
});

files.run();

const live = suite("a real Prometheus, and three nodes with login on");
let nodes = [];
let application;
let prometheus;
let api;
let root;

async function startPrometheus() {
  const config = parse(readFileSync(shipped("prometheus.yml"), "utf8"));
  const [ofNodes, ofApplications] = config.scrape_configs;
  const [discovery] = ofApplications.http_sd_configs;
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  ofNodes.static_configs[0].targets = nodes.map(({ address }) => address);
  discovery.url = discovery.url.replace("muster-1:8848", nodes[0].address);
  discovery.refresh_interval = "1s";
  writeFileSync(join(folder, "prometheus.yml"), stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  prometheus = spawn(
    "prometheus",
    [
      "--config.file=prometheus.yml",
      "--storage.tsdb.path=tsdb",
      `--web.listen-address=${address}`,
      "--log.level=error",
    ],
    { cwd: folder, stdio: "inherit" },
  );
  process.on("exit", () => prometheus.kill("SIGKILL"));
  await once(prometheus, "spawn");
  return async (path, query) => {
    const answer = await (
      await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)
    ).json();
    assert.equal(answer.status, "success", `${query?.query}: ${answer.error}`);
    return answer.data;
  };
}

const evaluate = async (query) => (await api("query", { query })).result;
const firing = async () => (await api("alerts")).alerts.filter(({ state }) => state === "firing");

live.before(async () => {
  const { tlsCert, tlsKey, tlsCa } = createAuthority().issue("node").options;
  nodes = await startProcesses(3, {
    flags: [
      "--auth",
      "on",
      "--acceptors",
      "1",
      "--tls-ports",
      "cluster",
      "--tls-cert",
      tlsCert,
      "--tls-key",
      tlsKey,
      "--tls-ca",
      tlsCa,
      "--backup-dir",
      temporaryDirectory(),
    ],
    env: { MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD },
  });
  root = await logIn(nodes[1]);
  await createUser(root, "prometheus", { "public:*:naming/orders": "r" });
  application = createServer((_request, response) => response.end("orders_open 7\n")).listen(0, "127.0.0.1");
  await once(application, "listening");
  api = await startPrometheus();
});

live.after(async () => {
  prometheus?.kill("SIGKILL");
  application?.close();
  application?.closeAllConnections();
  await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
});

live(
  "it finds and scrapes the instances that its user may read, whichever node they registered on",
  async () => {
    const client = await connectNaming(nodes[2].address, { headers: { accessToken: root.token } });
    await client.subscribe(service("orders"));
    await eventually(() => assert.ok(client.lists.length > 0));
    const instance = { ...at(application.address().port), metadata: { "deploy.zone": "a" } };
    await client.register(service("payroll"), instance);
    await client.register(service("orders"), instance);
    const scraped = await eventually(async () => {
      const found = await evaluate("orders_open");
      assert.ok(found.length > 0);
      return found.map(({ metric, value }) => [metric.service, metric.deploy_zone, value[1]]);
    }, 60_000);
    assert.deepEqual(scraped, [["orders", "a", "7"]]);
    assert.equal((await fetch(`http://${nodes[0].address}/nacos/prometheus`)).status, 403);
    await client.close();
  },
);

live("the nodes' metrics pass its linter, and every panel has data", async () => {
  await ok(root("POST /v1/cs/configs", { dataId: "a", group: "G", content: "x" }));
  await tryLogin(nodes[0], "nacos", "wrong");
  promtool(
    ["check", "metrics"],
    await (await fetch(`http://${nodes[2].address}/nacos/actuator/prometheus`)).text(),
  );
  for (const { title, targets = [] } of dashboard.panels) {
    for (const { expr } of targets) {
      const query = expr
        .replaceAll("$job", "muster")
        .replaceAll("$instance", ".*")
        .replaceAll("$__rate_interval", "1m");
      await eventually(async () => assert.ok((await evaluate(query)).length > 0, `${title}: ${query}`));
    }
  }
});

live(
  "every rule is evaluated, on metrics that exist, and a real pause and a short-lived certificate fire alerts",
  async () => {
    const known = await api("label/__name__/values");
    for (const { expr } of rules)
      for (const name of expr.match(/\b(muster|process)_\w+/g) ?? []) assert.ok(known.includes(name), name);
    const names = async () => [...new Set((await firing()).map(({ labels }) => labels.alertname))].sort();
    await eventually(async () => assert.deepEqual(await names(), ["MusterCertificateExpiring"]));
    await adminAt(nodes[0]).incidents.setExpiryPaused(true);
    await eventually(async () =>
      assert.deepEqual(await names(), ["MusterCertificateExpiring", "MusterExpiryPaused"]),
    );
    assert.ok(
      (await firing()).some(({ annotations }) => annotations.summary === "Expiry is paused in muster"),
    );
    const evaluated = (await api("rules")).groups.flatMap((group) => group.rules);
    assert.deepEqual(
      evaluated.map(({ health }) => health),
      rules.map(() => "ok"),
    );
  },
);

live("an instance that has gone is no longer scraped, and a killed node is noticed", async () => {
  await nodes[2].stop("SIGKILL");
  await eventually(async () => {
    assert.deepEqual(
      await evaluate('ALERTS{alertname="MusterNodeDown"}').then((found) =>
        found.map(({ metric }) => metric.instance),
      ),
      [nodes[2].address],
    );
    const { activeTargets } = await api("targets");
    assert.deepEqual(
      activeTargets.filter(({ labels }) => labels.job === "applications"),
      [],
    );
  });
});

live.run();
