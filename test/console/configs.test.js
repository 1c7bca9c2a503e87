import assert from "node:assert/strict";
import { MusterClient } from "muster-registry/client";
import { eventually } from "../support/eventually.js";
import { consoleSuite } from "./browser.js";

const journey = consoleSuite("configs in the console");

const configId = (dataId, namespaceId = "public") => ({ namespaceId, groupName: "DEFAULT_GROUP", dataId });
const contentOf = async (admin, ...name) => (await admin.configs.find(configId(...name)))?.content;

async function open({ tab, admin }, name, content, type) {
  await admin.configs.publish(configId(name), { content, type });
  await tab.visit("/configs/view", { name });
  await tab.control("heading", name).waitFor();
}

async function publish(tab, button = "Publish") {
  await tab.click("Review and publish");
  await tab.submit(button);
}

journey("a config is written, changed, deleted and brought back from its history", async ({ tab, admin }) => {
  const markup = "<script>alert(1)</script><img src=x onerror=alert(2)>";
  await tab.visit("/configs");
  await tab.click("New config", "link");
  await tab.fill({ "Data ID": "page.html", Description: markup });
  await tab.edit([], markup);
  await publish(tab);
  await tab.control("heading", "page.html").waitFor();
  const { content, type, desc } = await admin.configs.get(configId("page.html"));
  assert.deepEqual({ content, type, desc }, { content: markup, type: "html", desc: markup });

  await tab.edit(["Control+End"], "<p>more</p>");
  await tab.click("Review and publish");
  await tab.dialog.locator(".cm-changedText", { hasText: "more" }).waitFor();
  await tab.submit("Publish");
  tab.expected.push("status of 404");
  await tab.click("Delete");
  await tab.sees("public / DEFAULT_GROUP / page.html");
  await tab.submit("Delete");
  await tab.sees("There is no such config");
  await tab.click("History", "tab");
  await tab.click(/Updated$/);
  await tab.main.locator(".cm-merge-b .cm-changedText", { hasText: "more" }).waitFor();
  await tab.click("Roll back to before");
  await tab.submit("Roll back");
  assert.equal(await contentOf(admin, "page.html"), markup);
  assert.equal(await tab.main.locator("img, script").count(), 0);
});

journey("an edit changes no byte but those that were typed", async (context) => {
  const { tab, admin } = context;
  const contents = { crlf: "a\r\nb\r\n", cr: "a\rb\r", mixed: "\ufeffa\nb\rc\r\n\u00a0\t\0 \u2028\r\n😀" };
  for (const [name, content] of Object.entries(contents)) {
    await open(context, name, content);
    await tab.edit(["Control+Home", "ArrowDown", "End"], "!");
    await publish(tab);
    assert.equal(await contentOf(admin, name), content.replace("b", "b!"));
  }
  await tab.fill({ Application: "only a detail" });
  await publish(tab);
  assert.equal(await contentOf(admin, "mixed"), contents.mixed.replace("b", "b!"));
});

journey("each type has a syntax check, which warns and does not forbid", async ({ tab, admin }) => {
  const samples = {
    json: ['{"a": [1]}', '{\n"a": [1,]}'],
    yaml: ["a: 1\n---\na: 2", "a: 1\na: 2"],
    toml: ["[a]\nb = 9007199254740993", "[a]\nb = "],
    xml: ['<?xml version="1.0"?>\n<a b="c"><d/></a>', "<a>\n<b></a>"],
    html: ["<p>a<br>b", "<div>\n</span></div>"],
    properties: ["a=\\u00e9\\\\user", "a=1\nb=C:\\users"],
  };
  await tab.visit("/configs/new");
  for (const [type, [right, wrong]] of Object.entries(samples)) {
    await tab.fill({ "Data ID": `checked.${type}` });
    await tab.edit(["Control+a"], right);
    await tab.sees(`Valid ${type}`);
    await tab.edit(["Control+a"], wrong);
    await tab.sees("Line 2: ");
  }
  await publish(tab, "Publish anyway");
  assert.equal(await contentOf(admin, "checked.properties"), samples.properties[1]);
});

journey("somebody else's publish is merged, and never overwritten unseen", async (context) => {
  const { tab, admin } = context;
  await open(context, "shared", "a\r\nb\r\nc\r\n");
  await tab.edit(["Control+Home"], "mine ");
  await tab.click("Review and publish");
  await tab.control("button", "Publish").waitFor();
  await admin.configs.publish(configId("shared"), { content: "a\r\nb\r\ntheirs\r\n" });
  tab.expected.push("status of 500");
  await tab.click("Publish");
  await tab.submit("Merge both");
  assert.equal(await contentOf(admin, "shared"), "a\r\nb\r\ntheirs\r\n");
  await publish(tab);
  assert.equal(await contentOf(admin, "shared"), "mine a\r\nb\r\ntheirs\r\n");

  await tab.visit("/configs/new");
  await tab.fill({ "Data ID": "shared" });
  await tab.edit([], "another");
  await tab.click("Review and publish");
  tab.expected.push("status of 409");
  await tab.click("Publish");
  await tab.sees("exists already");
});

journey("a draft outlasts a failed publish, another page and a reload", async (context) => {
  const { tab, admin } = context;
  await open(context, "patient", "a");
  await tab.edit(["Control+End"], " typed");
  await tab.click("Review and publish");
  await tab.page.route("**/v3/admin/cs/config", (route) => route.abort(), { times: 1 });
  tab.expected.push("ERR_FAILED");
  await tab.click("Publish");
  await tab.sees("The server did not answer");
  await tab.submit("Cancel");
  await tab.visit("/configs");
  await tab.page.reload();
  await tab.page.getByRole("note").getByRole("link", { name: "patient" }).click();
  await publish(tab);
  assert.equal(await contentOf(admin, "patient"), "a typed");
});

journey("a gray version reaches only its clients, and then everyone", async (context) => {
  const { tab, admin, server } = context;
  const client = new MusterClient({ servers: server.address, cacheDir: false });
  try {
    await open(context, "gradual", "old");
    let heard;
    await client.config.listen("gradual", (config) => {
      heard = config?.content;
    });
    await tab.edit(["Control+a"], "new");
    await tab.click("Review and publish");
    await tab.dialog.getByText("Addresses").click();
    await tab.dialog.getByRole("textbox", { name: "Addresses" }).fill("127.0.0.1");
    await tab.submit("Publish as gray");
    await eventually(() => assert.equal(heard, "new"));
    assert.equal(await contentOf(admin, "gradual"), "old");
    await tab.click("Listeners", "tab");
    await tab.row("127.0.0.1", "A gray version").waitFor();

    await tab.click(/^Gray release/, "tab");
    await tab.click("beta", "link");
    await tab.sees("Gray version beta");
    await tab.edit(["Control+End"], "er");
    await publish(tab, "Publish as gray");
    await tab.click("Release to everyone: beta");
    await tab.submit("Release to everyone");
    assert.equal(await contentOf(admin, "gradual"), "newer");
    await tab.click("Listeners", "tab");
    await tab.row("127.0.0.1", "The current version").waitFor();
  } finally {
    await client.close();
  }
});

journey(
  "a gray version or a publish that comes while a dialog is open is not overwritten unseen",
  async (context) => {
    const { tab, admin } = context;
    const id = configId("raced");
    await open(context, "raced", "old");
    await tab.edit(["Control+a"], "mine");
    await tab.click("Review and publish");
    await tab.dialog.getByText("Addresses").click();
    await tab.dialog.getByRole("textbox", { name: "Addresses" }).fill("127.0.0.1");
    await admin.configs.publishGray(id, { kind: "ips", ips: ["127.0.0.2"] }, { content: "theirs" });
    tab.expected.push("status of 500", "status of 409");
    await tab.click("Publish as gray");
    await tab.sees("There is a gray version beta already");
    assert.equal((await admin.configs.gray(id, "beta")).content, "theirs");
    await tab.submit("Publish as gray");

    const overtake = async (button, content) => {
      await tab.dialog.getByRole("button", { name: button }).waitFor();
      await admin.configs.publish(id, { content });
      await tab.click(button);
      await tab.sees("so nothing was changed");
      await tab.submit("Cancel");
      assert.equal(await contentOf(admin, "raced"), content);
    };
    await tab.click("Release to everyone: beta");
    await overtake("Release to everyone", "urgent");
    await tab.visit("/configs/view", {
      name: "raced",
      tab: "history",
      change: (await admin.configs.history(id))[0].id,
    });
    await tab.main.locator(".cm-merge-b", { hasText: "urgent" }).waitFor();
    await tab.click("Roll back to before");
    await overtake("Roll back", "more urgent");
  },
);

journey("a long search says that it stopped counting, and can be paged to its end", async ({ tab, http }) => {
  const configs = Array.from({ length: 230 }, (_, at) => ({
    ...configId(`c${at + 100}`, "long"),
    content: "x",
  }));
  await http(
    "POST /v3/muster/config/batch",
    {},
    { body: JSON.stringify(configs), headers: { "content-type": "application/json" } },
  );
  await tab.visit("/configs", { ns: "long", text: "x" });
  await tab.sees("At least 220");
  await tab.click("Page 11");
  await tab.sees("230 in all");
  await tab.click("Page 12");
  await tab.row("c329").waitFor();
});

journey("configs are found, cloned, exported, deleted and imported again", async ({ tab, admin }) => {
  const content = "\ufeffneedle\r\n";
  await admin.configs.publish(configId("moved"), { content });
  await admin.configs.publish(configId("stays"), { content: "hay" });
  await tab.visit("/namespaces");
  await tab.click("New namespace");
  await tab.fill({ Name: "<i>Staging</i>", ID: "staging" });
  await tab.submit("Create");

  await tab.visit("/configs", { text: "needle" });
  await tab.click("Select all on this page", "checkbox");
  await tab.click("Clone");
  await tab.field("To the namespace").fill("stag");
  await tab.page.getByRole("option", { name: "<i>Staging</i> (staging)" }).click();
  await tab.click("Clone");
  await tab.sees("1 config written");
  await tab.page.keyboard.press("Escape");
  assert.equal(await contentOf(admin, "moved", "staging"), content);

  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click("Export")]);
  await tab.click("Delete");
  await tab.submit("Delete");
  assert.deepEqual([await contentOf(admin, "moved"), await contentOf(admin, "stays")], [undefined, "hay"]);
  await tab.click("Import");
  const file = tab.dialog.locator("input[type=file]");
  await file.setInputFiles({ name: "a.zip", mimeType: "application/zip", buffer: Buffer.from("no archive") });
  await tab.click("Import");
  await tab.sees("That did not work");
  await file.setInputFiles(await download.path());
  await tab.click("Import");
  await tab.sees("1 config written");
  assert.equal(await contentOf(admin, "moved"), content);
});

journey.run();
