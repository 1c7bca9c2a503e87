/*
 * Fills a node with 100,000 services, 100,000 configs, one service of 10,000 instances, the history of all that, and
 * 1,000 each of namespaces, users, roles and permissions. Then it times the console's lists and pages.
 */
import { AdminClient } from "muster-registry/admin";
import { MusterClient } from "muster-registry/client";
import { inParallel } from "#src/load/waiting.js";
import { ADMIN_PASSWORD, importUser, logIn, passwordOf } from "../access/support.js";
import { startProcess } from "../support/process.js";
import { metric } from "../support/server.js";
import { launchBrowser, Tab } from "./browser.js";

const COUNT = 100_000;
const BATCH = 250;
const INSTANCES = 10_000;
const ACCOUNTS = 1000;
const RUNS = 7;

const node = await startProcess({
  flags: ["--log-level", "error", "--auth", "on"],
  env: { MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD },
});
const http = await logIn(node);
const options = { username: "nacos", password: ADMIN_PASSWORD, timeoutMs: 60_000 };
const client = new MusterClient({ servers: node.address, cacheDir: false, ...options });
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

const { services, configs, access, namespaces } = new AdminClient({ address: node.address, ...options });
await inParallel(numbers(0, ACCOUNTS), async (at) => {
  await namespaces.create(`team-${at}`);
  await importUser(http, `user-${at}`, [`role-${at}`, "everybody"]);
  const resource = `public:*:${at % 2 ? "config" : "naming"}/app-${at >> 1}`;
  await access.addPermission({ role: "everybody", resource, action: "r" });
});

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
const PAGES = {
  nacos: [
    ["/services", {}, "app-0"],
    ["/configs", {}, "app-0"],
    ["/services/view", { name: "large" }, "127.0.0.1:1"],
    ["/services/view", { name: "large", tab: "timeline" }, "127.0.0.1:"],
    ["/configs/view", { name: "app-0" }, "name=app-0"],
    ["/namespaces", {}, "team-"],
    ["/access", { tab: "users" }, "user-"],
    ["/access", { tab: "roles" }, "everybody"],
    ["/access", { tab: "permissions" }, "everybody"],
    ["/audit", {}, "permission.add"],
    ["/cluster", {}, node.address],
  ],
  "user-0": [
    ["/services", {}, "app-0"],
    ["/configs", {}, "app-0"],
  ],
};
for (const [username, pages] of Object.entries(PAGES)) {
  const tab = await Tab.open(browser, `http://${node.address}/nacos/`);
  await tab.visit("/connect");
  await tab.logIn(username, username === "nacos" ? ADMIN_PASSWORD : passwordOf(username));
  const tools = await tab.page.context().newCDPSession(tab.page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const pageCpuMs = async () =>
    1000 *
    (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  for (const [path, query, text] of pages) {
    await tab.visit("/connect");
    await tab.sees("Connect your first application");
    const [cpuBeforeMs, startedMs] = [await pageCpuMs(), performance.now()];
    await tab.visit(path, query);
    await tab.page.waitForFunction(
      (wanted) => document.querySelector("main :is(tbody, .cm-content)")?.textContent.includes(wanted),
      text,
    );
    results[`in the browser, once, as ${username}: ${path} ${query.tab ?? ""}`] = {
      "median ms": Math.round(performance.now() - startedMs),
      "page's CPU ms": Math.round((await pageCpuMs()) - cpuBeforeMs),
    };
  }
  tab.assertNoComplaints();
  await tab.page.context().close();
}
console.table(results);
await Promise.all([browser.close(), client.close()]);
await node.stop("SIGKILL");
