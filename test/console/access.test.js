import assert from "node:assert/strict";
import { AdminClient } from "muster-registry/admin";
import { ADMIN_PASSWORD, createUser, importUser, logIn, passwordOf, WITH_LOGIN } from "../access/support.js";
import { consoleSuite } from "./browser.js";

const journey = consoleSuite("the console with login", WITH_LOGIN);

const configId = (dataId, namespaceId = "dev") => ({ namespaceId, groupName: "DEFAULT_GROUP", dataId });

journey("the administrator sets up a user, and the audit trail tells of it", async ({ tab, server }) => {
  const username = "<img src=x onerror=alert(1)>";
  tab.expected.push("status of 403");
  await tab.visit("/access");
  await tab.fill({ "User name": "nacos", Password: "wrong" });
  await tab.click("Log in");
  await tab.sees("Unknown user or wrong password.");
  await tab.logIn();

  await tab.click("New user");
  await tab.fill({ "User name": username, "New password": "one", "Repeat the password": "two" });
  await tab.click("Create");
  await tab.sees("The passwords differ.");
  await tab.fill({ "Repeat the password": "one" });
  await tab.submit("Create");
  await tab.click(`Give a role: ${username}`);
  await tab.fill({ Role: "__proto__" });
  await tab.submit("Save");
  await tab.click(/^Permissions/, "tab");
  await tab.click("Add a permission");
  await tab.field("Kind").selectOption("Configs");
  await tab.fill({ Namespace: "dev", Name: "app-*" });
  await tab.submit("Save");
  const user = new AdminClient({ address: server.address, username, password: "one" });
  assert.deepEqual((await user.access.identity()).grants, [{ resource: "dev:*:config/app-*", action: "r" }]);

  await tab.click(/^Users/, "tab");
  await tab.click(`Delete: ${username}`);
  await tab.submit("Delete");
  await assert.rejects(user.access.identity(), { status: 403 });
  await tab.click("Audit trail", "link");
  await tab.row("nacos", "user.delete", username, "Done").waitFor();
  assert.equal(await tab.main.locator("img").count(), 0);
});

journey(
  "a limited user is shown only what they may do, and nothing of the user before",
  async ({ tab, server, admin }) => {
    for (const dataId of ["app-mine", "app-read", "secret"])
      await admin.configs.publish(configId(dataId), { content: "a" });
    await admin.configs.publish(configId("other", "prod"), { content: "a" });
    await createUser(await logIn(server), "ann", { "dev:*:config/app-*": "r", "dev:*:config/app-mine": "w" });
    await tab.visit("/configs", { ns: "dev" });
    await tab.logIn();
    await tab.row("secret").waitFor();
    await tab.click("nacos");
    await tab.click("Log out", "menuitem");
    await tab.visit("/");
    await tab.logIn("ann", passwordOf("ann"));

    await tab.row("app-read").waitFor();
    assert.deepEqual(await tab.page.getByRole("table").getByRole("link").allTextContents(), [
      "app-mine",
      "app-read",
    ]);
    assert.deepEqual(await tab.page.getByRole("navigation").getByRole("link").allTextContents(), [
      "Configs",
      "Connect an app",
    ]);
    await tab.field("Namespace").click();
    await tab.page.getByRole("option", { name: "dev" }).waitFor();
    assert.equal(await tab.page.getByRole("listbox").getByRole("option").count(), 1);
    await tab.visit("/configs/view", { ns: "dev", name: "app-read" });
    await tab.sees("Read only");
    assert.deepEqual(await tab.main.getByRole("button").allTextContents(), []);
    await tab.visit("/configs/view", { ns: "dev", name: "app-mine" });
    await tab.control("button", "Delete").waitFor();
    await tab.visit("/cluster");
    await tab.sees("You have no permission for this");
    // One that was under way as the administrator logged out may have been refused.
    tab.expected.push("status of 403");
  },
);

journey("a login that ends in the middle of a publish costs nothing", async ({ tab, admin }) => {
  await admin.configs.publish(configId("slow"), { content: "a" });
  await tab.visit("/configs/view", { ns: "dev", name: "slow" });
  await tab.logIn();
  await tab.edit(["Control+End"], " typed");
  await tab.click("Review and publish");
  await tab.control("button", "Publish").waitFor();
  tab.expected.push("status of 403");
  await tab.page.route(
    "**/v3/admin/cs/config",
    (route) => admin.access.rotateKey({ revoke: true }).then(() => route.continue()),
    { times: 1 },
  );
  await tab.click("Publish");
  const again = tab.page.getByRole("dialog", { name: "Your login has ended" });
  await again.locator("input[type=password]").fill(ADMIN_PASSWORD);
  await tab.page.keyboard.press("Enter");
  await again.waitFor({ state: "detached" });
  await tab.submit("Publish");
  await admin.access.identity().catch(() => "its token was revoked too, and it logs in again");
  assert.equal((await admin.configs.get(configId("slow"))).content, "a typed");
});

journey("logging in, finding a config and publishing take only the keyboard", async ({ tab, admin }) => {
  await admin.configs.publish(configId("keys", "public"), { content: "a" });
  const { keyboard } = tab.page;
  const tabTo = async (role, name) => {
    const target = tab.control(role, name);
    await target.waitFor();
    for (
      let presses = 0;
      !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      assert.ok(presses < 40, `Tab does not reach ${name}`);
      await keyboard.press("Tab");
    }
  };
  const activate = async (role, name) => {
    await tabTo(role, name);
    await keyboard.press("Enter");
  };
  await tab.visit("/");
  await tab.page.locator("input:focus").waitFor();
  await keyboard.type("nacos");
  await keyboard.press("Tab");
  await keyboard.type(`${ADMIN_PASSWORD}\n`);
  await activate("link", "Configs");
  await tab.row("keys").waitFor();
  await keyboard.type("/key");
  await tab.page.waitForURL(/q=key$/);
  await activate("link", "keys");

  await activate("button", "Delete");
  await tab.dialog.locator("button:focus", { hasText: "Cancel" }).waitFor();
  await keyboard.press("Escape");
  await tab.main.locator("button:focus", { hasText: "Delete" }).waitFor();
  await tabTo("textbox", "Content");
  await keyboard.type("typed ");
  await activate("button", "Review and publish");
  await tab.dialog.locator("button:focus", { hasText: "Cancel" }).waitFor();
  await activate("button", "Publish");
  await tab.dialog.waitFor({ state: "detached" });
  assert.equal((await admin.configs.get(configId("keys", "public"))).content, "typed a");
});

journey("a role with many users shows a few, and leads to the rest", async ({ tab, server }) => {
  const admin = await logIn(server);
  for (let at = 0; at < 13; at++) await importUser(admin, `member-${at}`, ["crowd"]);
  await tab.visit("/access", { tab: "roles", q: "member-12" });
  await tab.logIn();
  await tab.row("crowd", "member-12").waitFor();
  assert.equal(
    await tab
      .row("crowd")
      .getByText(/^member-/)
      .count(),
    10,
  );
  await tab.click("+3", "link");
  await tab.control("button", "Delete: member-11").waitFor();
});

journey.run();
