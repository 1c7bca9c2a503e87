import { startCluster } from "muster-registry";
import { Connection } from "muster-registry/client";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { metric } from "../support/server.js";
import { healthOf, QUICK_CHECKS, registerPersistent, startTarget } from "./support.js";

const checksOn = (node) => metric(node, "muster_health_checks_total");
const leads = (node) => metric(node, "muster_raft_role", 'role="leader"');

test("nodes share the checks, cover for a lost node, and go on when a lost majority returns", async () => {
  const cluster = await startCluster(3, { ...QUICK_CHECKS, logLevel: "silent", placement: "single" });
  const targets = await Promise.all(Array.from({ length: 40 }, () => startTarget()));
  const leadership = await Promise.all(cluster.nodes.map(leads));
  const [first, second, leader] = cluster.nodes.toSorted(
    (a, b) => leadership[cluster.nodes.indexOf(a)] - leadership[cluster.nodes.indexOf(b)],
  );
  const client = await Connection.open(leader.address, { timeoutMs: 20_000 });
  const healthyCount = async () => Object.values(await healthOf(client, "orders")).filter(Boolean).length;
  try {
    await Promise.all(targets.map((target) => registerPersistent(client, "orders", target)));
    for (const node of cluster.nodes) await eventually(async () => assert.ok((await checksOn(node)) > 0));

    await first.kill();
    await Promise.all(targets.map((target) => target.close()));
    await eventually(async () => assert.is(await healthyCount(), 0));

    await second.kill();
    await eventually(async () => assert.is(await leads(leader), 0));
    const reopened = await Promise.all(targets.map(({ port }) => startTarget(undefined, port)));
    targets.push(...reopened);
    const restarted = await cluster.restart(cluster.nodes.indexOf(first));
    await restarted.ready();
    await eventually(async () => assert.is(await healthyCount(), 40));
  } finally {
    await client.close();
    await Promise.all([cluster.stop(), ...targets.map((target) => target.close())]);
  }
});

test.run();
