import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { AdminClient } from "muster-registry/admin";
import { chromium } from "playwright-core";
import { ADMIN_PASSWORD } from "../access/support.js";
import { httpOf } from "../http/support.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** It guards against hangs, not slowness. */
const PATIENCE_MS = 40_000;

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    NAMES.map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "These tests need Chromium: put it on PATH, or give its path as CHROMIUM.");
  return chromium.launch({ executablePath, args: FLAGS });
}

/** The console in one tab of a fresh profile, with whatever the browser found wrong there. */
export class Tab {
  complaints = [];
  /** Chromium logs each request that fails. A test lists those that it provokes, as parts of that line. */
  expected = [];

  static async open(browser, url, options) {
    const context = await browser.newContext({
      locale: "en-US",
      reducedMotion: "reduce",
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    return new Tab(await context.newPage(), url);
  }

  constructor(page, url) {
    Object.assign(this, { page, url, main: page.getByRole("main"), dialog: page.getByRole("dialog").last() });
    // A breach of the content security policy is among these.
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type()))
        this.complaints.push(`${message.text()} ${message.location().url}`);
    });
    page.on("pageerror", ({ stack }) => this.complaints.push(stack));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(this.url).origin)
        this.complaints.push(`Asked for ${request.url()}`);
    });
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "beforeunload") this.complaints.push(`A script ran: ${dialog.message()}`);
      return dialog.accept();
    });
  }

  visit(path, query = {}) {
    return this.page.goto(`${this.url}#${path}?${new URLSearchParams(query)}`);
  }

  /** These look in the dialog if one is open, as a user does. */
  get #scope() {
    return this.dialog.or(this.page.locator("body:not(:has([role=dialog]))"));
  }

  control(role, name) {
    return this.#scope.getByRole(role, { name, exact: true });
  }

  click(name, role = "button") {
    return this.control(role, name).click();
  }

  field(label) {
    return this.#scope
      .getByLabel(new RegExp(`^${label}( \\*)?$`))
      .and(this.page.locator("input, select, textarea"));
  }

  async fill(values) {
    for (const [label, value] of Object.entries(values)) await this.field(label).fill(value);
  }

  /** Presses a dialog's button, and waits until the dialog has gone. */
  async submit(name) {
    await this.dialog.getByRole("button", { name, exact: true }).click();
    await this.dialog.waitFor({ state: "detached" });
  }

  sees(text) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  row(...texts) {
    return texts.reduce((rows, hasText) => rows.filter({ hasText }), this.page.getByRole("row"));
  }

  /** Presses each of the keys in the editor, and then types. */
  async edit(keys, text) {
    await this.control("textbox", "Content").focus();
    for (const key of keys) await this.page.keyboard.press(key);
    await this.page.keyboard.insertText(text);
  }

  async logIn(username = "nacos", password = ADMIN_PASSWORD) {
    await this.fill({ "User name": username, Password: password });
    await this.click("Log in");
    await this.control("button", username).waitFor();
  }

  assertNoComplaints() {
    assert.deepEqual(
      this.complaints.filter((line) => !this.expected.some((part) => line.includes(part))),
      [],
    );
  }
}

/** A suite whose tests share a node and a browser. Each has its own `tab`, and fails if the browser complains. */
export function consoleSuite(name, options = {}) {
  const test = suite(name);
  test.before(async (context) => {
    const [server, browser] = await Promise.all([startTestServer(options), launchBrowser()]);
    const admin = new AdminClient({
      address: server.address,
      username: "nacos",
      password: options.adminPassword,
    });
    Object.assign(context, { server, browser, admin, http: httpOf(server) });
  });
  test.after(({ server, browser }) => Promise.all([server.stop(), browser.close()]));
  const journey = (title, steps) =>
    test(title, async (context) => {
      const tab = await Tab.open(context.browser, `http://${context.server.address}/nacos/`);
      try {
        await steps({ ...context, tab });
      } catch (error) {
        console.error(tab.complaints.join("\n"), await tab.page.locator("body").ariaSnapshot());
        throw error;
      } finally {
        await tab.page.context().close();
      }
      tab.assertNoComplaints();
    });
  return Object.assign(journey, { run: test.run });
}
