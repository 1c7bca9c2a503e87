import assert from "node:assert/strict";
import { startCluster } from "muster-registry";
import { AdminClient } from "muster-registry/admin";
import { eventually } from "../support/eventually.js";
import { suite } from "../support/uvu.js";
import { launchBrowser, Tab } from "./browser.js";

const test = suite("the cluster in the console");

test.before(async (context) => {
  const options = { logLevel: "error", placement: "single", healthChecks: "off" };
  [context.cluster, context.browser] = await Promise.all([startCluster(3, options), launchBrowser()]);
});
test.after(({ cluster, browser }) => Promise.all([cluster.stop(), browser.close()]));

test("an operator moves the leader, drains a node, and still sees the cluster without a majority", async (context) => {
  const [home, ...others] = context.cluster.nodes;
  const { cluster } = new AdminClient({ address: home.address });
  const tab = await Tab.open(context.browser, `http://${home.address}/nacos/`);
  await tab.visit("/cluster");
  await tab.sees("3 / 3");
  await eventually(async () => {
    const figures = await tab.page
      .locator("figcaption", { hasText: "Requests a second" })
      .locator(".status")
      .allTextContents();
    assert.deepEqual(
      figures.map((text) => /^\d/.test(text)),
      [true, true, true],
    );
  });

  const { nodes, leaderId } = await cluster.status();
  const { id, address } = nodes.find((node) => node.id !== leaderId);
  await tab.click(`Make leader: ${address}`);
  await tab.submit("Make leader");
  await eventually(async () => assert.equal((await cluster.status()).leaderId, id));
  await tab.click(`Drain: ${address}`);
  await tab.submit("Drain");
  await tab.row(address, "Draining").waitFor();
  await tab.click(`Serve again: ${address}`);
  await tab.sees("3 / 3");

  tab.expected.push("status of 503");
  await Promise.all(others.map((node) => node.kill()));
  await tab.page.reload();
  await tab.sees("There is no leader");
  await tab.row(others[0].address, "Down").waitFor();
  tab.assertNoComplaints();
});

test.run();
