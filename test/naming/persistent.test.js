import { startCluster } from "muster-registry";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer } from "../support/server.js";

const at = (port, fields) => ({ serviceName: "orders", ip: "127.0.0.2", port, ephemeral: false, ...fields });

async function succeed(node, place, query, options) {
  const { status, text } = await httpOf(node)(place, query, options);
  assert.is(status, 200, text);
}

async function hostsOn(node) {
  return (await httpOf(node)("GET /v1/ns/instance/list", { serviceName: "orders" })).json.hosts;
}

async function metadataByPort(node) {
  return Object.fromEntries((await hostsOn(node)).map(({ port, metadata }) => [port, metadata]));
}

test("edits outlast restarts of the cluster with and without a snapshot, and go with their instance", async () => {
  const cluster = await startCluster(3, {
    logLevel: "error",
    placement: "single",
    healthChecks: "off",
    snapshotAfterKb: 256,
    drainMs: 1,
  });
  const { nodes } = cluster;
  const ports = Array.from({ length: 100 }, (_, index) => index + 1);
  const isEdited = (port) => port % 10 === 0;
  const expected = Object.fromEntries(
    ports.map((port) => [port, isEdited(port) ? { zone: "a", canary: "yes" } : { zone: "a" }]),
  );
  const write = (port, method, metadata) =>
    eventually(() =>
      succeed(nodes[port % 3], `${method} /v1/ns/instance`, at(port, metadata && { metadata })),
    );
  const snapshots = () => Promise.all(nodes.map((node) => metric(node, "muster_raft_snapshot_index")));
  const restartAndList = async () => {
    await Promise.all(nodes.map((node) => node.kill()));
    const firstAnswer = async (_node, index) => {
      const node = await cluster.restart(index);
      await node.ready();
      return metadataByPort(node);
    };
    assert.equal(await Promise.all(nodes.map(firstAnswer)), [expected, expected, expected]);
  };
  try {
    await Promise.all(ports.map((port) => write(port, "POST", "zone=a")));
    await Promise.all(ports.filter(isEdited).map((port) => write(port, "PUT", "canary=yes")));
    assert.equal(await snapshots(), [0, 0, 0]);
    await restartAndList();

    const form = { dataId: "filler", group: "DEFAULT_GROUP", content: "x".repeat(300_000) };
    await eventually(() => succeed(nodes[0], "POST /v1/cs/configs", {}, { form }));
    await eventually(async () => assert.ok((await snapshots()).every((index) => index > 110)));
    await restartAndList();

    await write(10, "DELETE");
    assert.is((await httpOf(nodes[0])("PUT /v1/ns/instance", at(10, { metadata: "late=yes" }))).status, 404);
    await write(10, "POST");
    for (const node of nodes) {
      await eventually(async () => assert.equal(await metadataByPort(node), { ...expected, 10: {} }));
    }
  } finally {
    await cluster.stop();
  }
});

test("a deleted service can return as either kind, and refuses the other while it has instances", async () => {
  const node = await startTestServer();
  try {
    for (const ephemeral of [false, true, true, false, false]) {
      await succeed(node, "POST /v1/ns/service", { serviceName: "orders", ephemeral });
      await succeed(node, "POST /v1/ns/instance", at(1, { ephemeral }));
      const other = await httpOf(node)("POST /v1/ns/instance", at(2, { ephemeral: !ephemeral }));
      assert.is(other.status, 400);
      assert.match(other.text, `holds ${ephemeral ? "ephemeral" : "persistent"} instances`);
      assert.equal(
        (await hostsOn(node)).map((host) => [host.port, host.ephemeral]),
        [[1, ephemeral]],
      );
      await succeed(node, "DELETE /v1/ns/instance", at(1, { ephemeral }));
      await succeed(node, "DELETE /v1/ns/service", { serviceName: "orders" });
    }
  } finally {
    await node.stop();
  }
});

test.run();
