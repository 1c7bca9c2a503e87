import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { MusterClient } from "muster-registry/client";
import { eventually } from "../support/eventually.js";
import { consoleSuite } from "./browser.js";

const journey = consoleSuite("services in the console");

const serviceId = (serviceName) => ({ namespaceId: "public", groupName: "DEFAULT_GROUP", serviceName });

journey("an empty install shows code that connects, and the timeline tells why it left", async ({ tab }) => {
  await tab.visit("/");
  await tab.sees("Connect your first application");
  await tab.page.getByText("Node.js").click();
  const code = await tab.page.locator("pre", { hasText: "MusterClient" }).textContent();
  const quiet = code.replace("MusterClient({", "MusterClient({ cacheDir: false,");
  const application = spawn(process.execPath, [
    "--input-type=module",
    "--eval",
    `${quiet}\nprocess.stdin.resume();`,
  ]);
  // The service may go with its last instance.
  tab.expected.push("status of 404");
  try {
    await tab.click("orders", "link");
    await tab.row("127.0.0.1:8080", "Serving").waitFor();
  } finally {
    application.kill();
  }
  await tab.page.getByText(/No instances|no such service/).waitFor();
  await tab.visit("/services/view", { name: "orders", tab: "timeline" });
  await tab.row("Left", "127.0.0.1:8080", "Its provider closed the connection.").waitFor();
});

journey("an operator's edits of an instance reach its subscribers", async ({ tab, server }) => {
  const client = new MusterClient({ servers: server.address, appName: "shop", cacheDir: false });
  try {
    const register = (version) =>
      client.naming.register("pay", { ip: "127.0.0.1", port: 81, metadata: { version } });
    await register("1");
    let seen;
    await client.naming.subscribe("pay", ({ instances }) => {
      seen = instances.map(({ weight, metadata }) => ({ weight, ...metadata }));
    });
    await tab.visit("/services/view", { name: "pay" });
    await tab.click("Edit: 127.0.0.1:81");
    await tab.click("Add an entry");
    await tab.fill({ Weight: "0.5", "Key 2": "zone", "Value 2": "b" });
    await tab.submit("Save");
    // The key that was not edited still follows the provider.
    await register("2");
    await eventually(() => assert.deepEqual(seen, [{ weight: 0.5, version: "2", zone: "b" }]));

    await tab.click("Take offline: 127.0.0.1:81");
    await tab.sees("It is the last instance that is serving.");
    await tab.submit("Take offline");
    await eventually(() => assert.deepEqual(seen, []));
    await tab.click("Bring online: 127.0.0.1:81");
    await eventually(() => assert.equal(seen.length, 1));
    await tab.click("Subscribers", "tab");
    await tab.row("shop").waitFor();
  } finally {
    await client.close();
  }
});

journey("a persistent service is created, protected, emptied and deleted", async ({ tab, admin }) => {
  await tab.visit("/services");
  await tab.click("New service");
  await tab.fill({ Name: "db", "Protection threshold": "0.5" });
  await tab.submit("Create");
  await tab.click("Add a persistent instance");
  await tab.fill({ "IP address or host name": "127.0.0.2", Port: "3306" });
  await tab.submit("Create");

  await tab.click(/^Clusters/, "tab");
  await tab.click("Edit: DEFAULT");
  await tab.field("Health check").selectOption("HTTP");
  await tab.fill({ Path: "/a path" });
  tab.expected.push("status of 400");
  await tab.click("Save");
  await tab.sees("may hold only visible ASCII");
  assert.equal(await tab.field("Path").inputValue(), "/a path");
  await tab.field("Health check").selectOption("NONE");
  await tab.submit("Save");
  await tab.row("None: set by an operator").waitFor();

  await tab.click(/^Instances/, "tab");
  await tab.click("Edit: 127.0.0.2:3306");
  await tab.field("Health").selectOption("Unhealthy");
  await tab.submit("Save");
  await tab.sees("consumers are being told that all of them are");
  await tab.click("Deregister: 127.0.0.2:3306");
  await tab.submit("Cancel");
  assert.equal((await admin.services.instances(serviceId("db"))).length, 1);
  await tab.click("Deregister: 127.0.0.2:3306");
  await tab.submit("Deregister");
  await tab.click("Delete service");
  await tab.submit("Delete");
  await assert.rejects(admin.services.describe(serviceId("db")), { isNotFound: true });
});

journey("a dialog leaves alone what somebody else changed while it was open", async ({ tab, admin }) => {
  const { services } = admin;
  const id = serviceId("shared");
  await services.create(id, { metadata: { a: "1", b: "1" } });
  await services.registerPersistent(id, { ip: "127.0.0.4", port: 1 }, { weight: 7 });
  await tab.visit("/services/view", { name: "shared" });
  await tab.click("Add a persistent instance");
  await tab.fill({ "IP address or host name": "127.0.0.4", Port: "1" });
  await tab.click("Create");
  await tab.sees("an instance at this address already");
  await tab.submit("Cancel");

  await tab.click("Edit service");
  await tab.fill({ "Value 1": "mine" });
  await services.update(id, { metadata: { a: "1", c: "theirs" } });
  await tab.submit("Save");
  assert.deepEqual((await services.describe(id)).metadata, { a: "mine", c: "theirs" });

  await tab.click(/^Clusters/, "tab");
  await tab.click("Edit: DEFAULT");
  await tab.click("Add an entry");
  await tab.fill({ "Key 1": "zone", "Value 1": "a" });
  const checker = { type: "MYSQL", user: "u", cmd: "select 1" };
  const theirs = { name: "DEFAULT", checker, checkPort: 1, useInstancePort: false };
  await services.setCluster(id, {
    ...theirs,
    checker: { ...checker, pwd: "secret" },
    metadataJson: '{"rack":"1"}',
  });
  await tab.submit("Save");
  const { clusters } = await services.overview(id, { pageNo: 1, pageSize: 1 });
  assert.deepEqual(clusters, [{ ...theirs, metadataJson: '{"rack":"1","zone":"a"}', hostCount: 1 }]);

  // Only a check that still has its password asks for it again.
  await tab.row("MYSQL").waitFor();
  await tab.click("Edit: DEFAULT");
  await tab.fill({ "Port to check": "2" });
  await tab.submit("Save");
  await tab.click("Edit: DEFAULT");
  await tab.fill({ Statement: "select 2" });
  tab.expected.push("status of 400");
  await tab.click("Save");
  await tab.sees("must be given again");
  await tab.fill({ Password: "secret" });
  await tab.submit("Save");
});

journey(
  "on a phone, a row's buttons are in sight and the closed menu is out of the keyboard's way",
  async ({ tab, admin }) => {
    await admin.services.registerPersistent(serviceId("phone"), { ip: "127.0.0.5", port: 1 });
    await tab.page.setViewportSize({ width: 400, height: 800 });
    await tab.visit("/services/view", { name: "phone" });
    const { x, width } = await tab.control("button", "Deregister: 127.0.0.5:1").boundingBox();
    assert.ok(x + width <= 400);
    assert.equal(await tab.control("link", "Configs").count(), 0);
    await tab.page.locator(".mantine-Burger-root").click();
    await tab.click("Configs", "link");
    await tab.control("heading", "Configs").waitFor();
  },
);

journey("a search, a page and the language outlast a reload", async ({ tab, admin }) => {
  await Promise.all(
    Array.from({ length: 25 }, (_, at) => admin.services.create(serviceId(`many-${at + 10}`))),
  );
  await tab.visit("/services");
  await tab.fill({ "Search services": "many-" });
  await tab.page.waitForURL(/q=many-/);
  await tab.click("Page 2");
  await tab.click("中文");
  await tab.click("切换到深色主题");
  await tab.page.reload();
  await tab.row("many-34").waitFor();
  await tab.sees("共 25 条");
  assert.equal(await tab.row("many-").count(), 5);
  assert.equal(await tab.field("搜索服务").inputValue(), "many-");
  assert.equal(await tab.page.locator("html[lang=zh-CN][data-mantine-color-scheme=dark]").count(), 1);
});

journey("names and metadata that look like markup or like a URL stay text", async ({ tab, admin }) => {
  const name = `../<img/src=x/onerror=alert(1)>&ns=other#%2e%+'"?`;
  const metadata = JSON.parse('{"__proto__":"<script>alert(2)</script>","<b>":"javascript:alert(3)"}');
  await admin.services.registerPersistent(serviceId(name), { ip: "127.0.0.3", port: 1 }, { metadata });
  await tab.visit("/services", { q: "onerror" });
  await tab.click(name, "link");
  await tab.control("heading", name).waitFor();
  await tab.page.reload();
  await tab.row("__proto__=<script>alert(2)</script>", "<b>=javascript:alert(3)").waitFor();
  await tab.click("Show its timeline: 127.0.0.3:1");
  await tab.row("Registered", "127.0.0.3:1").waitFor();
  assert.equal(await tab.main.locator("img, script, b").count(), 0);

  await tab.page.goto(`${tab.url}#/services?q=%ff%&page=-1&size=7&show=constructor`);
  await tab.sees("Nothing matches");
  await tab.visit("/constructor");
  await tab.sees("There is no such page");
});

journey.run();
