/* Fills a node with 100,000 services, 100,000 configs and one service of 10,000 instances, and times the console's lists. */
import { AdminClient } from "muster-registry/admin";
import { MusterClient } from "muster-registry/client";
import { httpOf } from "../http/support.js";
import { startProcess } from "../support/process.js";
import { metric } from "../support/server.js";
import { launchBrowser, Tab } from "./browser.js";

const COUNT = 100_000;
const BATCH = 250;
const INSTANCES = 10_000;
const RUNS = 7;

const node = await startProcess({ flags: ["--log-level", "error"] });
const http = httpOf(node);
const client = new MusterClient({ servers: node.address, cacheDir: false, timeoutMs: 60_000 });
const numbers = (from, length) => Array.from({ length }, (_, at) => from + at);
/** Names arrive in no order, as they do from a fleet. */
const nameOf = (number) => `app-${(number * 7919) % COUNT}`;

for (let from = 0; from < COUNT; from += BATCH) {
  const names = numbers(from, BATCH).map(nameOf);
  const configs = names.map((dataId) => ({
    groupName: "DEFAULT_GROUP",
    dataId,
    content: `name=${dataId}\n`.repeat(20),
  }));
  await Promise.all([
    http(
      "POST /v3/muster/config/batch",
      {},
      { body: JSON.stringify(configs), headers: { "content-type": "application/json" } },
    ),
    ...names.map((name) => client.naming.register(name, { ip: "127.0.0.1", port: 8080 })),
  ]);
}
await client.naming.register(
  "large",
  numbers(1, INSTANCES).map((port) => ({ ip: "127.0.0.1", port, metadata: { zone: `z${port % 3}` } })),
);

const { services, configs } = new AdminClient({ address: node.address, timeoutMs: 60_000 });
const first = { namespaceId: "public", pageNo: 1, pageSize: 20 };
const last = { ...first, pageNo: COUNT / first.pageSize };
const large = { namespaceId: "public", groupName: "DEFAULT_GROUP", serviceName: "large" };
/** The console counts this far on a first page. */
const searched = { ...first, countTo: 220 };
let added = 0;
const lists = {
  "services, first page": () => services.search(first),
  "services, last page": () => services.search(last),
  "services, by name": () => services.search({ ...first, serviceNameParam: "777" }),
  "services, unhealthy only": () => services.search({ ...first, unhealthyOnly: true }),
  "services, just after a new one": () =>
    client.naming.register(`new-${added++}`, { ip: "127.0.0.1", port: 1 }).then(() => services.search(first)),
  "instances, one page": async () => (await services.overview(large, first)).hosts,
  "configs, first page": () => configs.search(first),
  "configs, last page": () => configs.search(last),
  "configs, by name": () => configs.search({ ...searched, dataId: "*777*" }),
  "configs, by a filter that all pass": () => configs.search({ ...searched, groupName: "*GROUP*" }),
  "configs, by a common content": () => configs.search({ ...searched, configDetail: "name=" }),
  "configs, by a rare content": () => configs.search({ ...searched, configDetail: "app-777" }),
};
const results = {};
const cpuMs = async () => 1000 * (await metric(node, "process_cpu_seconds_total"));
for (const [name, list] of Object.entries(lists)) {
  const { totalCount } = await list();
  const cpuBeforeMs = await cpuMs();
  const times = [];
  while (times.length < RUNS) {
    const startedMs = performance.now();
    await list();
    times.push(performance.now() - startedMs);
  }
  results[name] = {
    matches: totalCount,
    "median ms": Math.round(times.sort((a, b) => a - b)[RUNS >> 1]),
    "node's CPU ms": Math.round(((await cpuMs()) - cpuBeforeMs) / RUNS),
  };
}

const browser = await launchBrowser();
const tab = await Tab.open(browser, `http://${node.address}/nacos/`);
await tab.visit("/connect");
await tab.sees("Connect your first application");
const views = [
  ["/services", {}, "app-0"],
  ["/configs", {}, "app-0"],
  ["/services/view", { name: "large" }, "127.0.0.1:1"],
];
for (const [path, query, text] of views) {
  const startedMs = performance.now();
  await tab.visit(path, query);
  await tab.page.waitForFunction(
    (wanted) => document.querySelector("tbody")?.textContent.includes(wanted),
    text,
  );
  results[`in the browser, once: ${path}`] = { "median ms": Math.round(performance.now() - startedMs) };
  await tab.visit("/connect");
  await tab.sees("Connect your first application");
}
console.table(results);
await Promise.all([browser.close(), client.close()]);
await node.stop("SIGKILL");
