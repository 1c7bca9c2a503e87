import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, readdirSync, rmSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { AdminClient } from "#src/client/admin/index.js";
import { restoreBackup } from "#src/node/backup-files.js";
import { httpAt, ok } from "../access/support.js";
import { musterWith } from "../backup/support.js";
import { eventually } from "../support/eventually.js";
import { freePort, freePorts } from "../support/ports.js";
import { CLUSTER_ENV, ServerProcess } from "../support/process.js";
import { metric, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const MOUNT = ["-t", "tmpfs", "-o", "size=48m", "none"];
const test = suite("a disk that something else has filled to the last byte");
const trial = temporaryDirectory();
const canMount =
  spawnSync("mount", [...MOUNT, trial]).status === 0 && spawnSync("umount", [trial]).status === 0;
if (!canMount) console.error("SKIPPED: these tests mount a small tmpfs, which needs Linux and root");

function fill(disk) {
  for (const size of [2 ** 20, 4096]) {
    assert.throws(() => {
      for (;;) appendFileSync(join(disk, "filler"), Buffer.alloc(size));
    }, /ENOSPC/);
  }
  assert.equal(statfsSync(disk).bavail, 0);
}

function onSmallDisk(title, flags, body) {
  (canMount ? test : test.skip)(title, async () => {
    const disk = temporaryDirectory();
    execFileSync("mount", [...MOUNT, disk]);
    const node = new ServerProcess({
      port: await freePort(),
      dataDir: join(disk, "data"),
      flags: ["--acceptors", 1, "--disk-reserve-mb", 4, "--checkpoint-ms", 500, ...flags],
    });
    const http = httpAt(node);
    const acknowledged = new Map();
    const publish = async (dataId, bytes) => {
      const content = dataId.padEnd(bytes, ".");
      await ok(http("POST /v1/cs/configs", { dataId, group: "G" }, { form: { content } }));
      acknowledged.set(dataId, content);
    };
    const hasEverything = async () => {
      for (const [dataId, content] of acknowledged)
        assert.equal((await ok(http("GET /v1/cs/configs", { dataId, group: "G" }))).text, content);
    };
    /** Starts on the full disk and serves, with a clean stop between starts, and takes writes once there is room. */
    const endures = async (starts) => {
      while (starts-- > 0) {
        fill(disk);
        await node.spawn().ready();
        await hasEverything();
        await assert.rejects(publish("refused", 10), /disk/);
        const instance = { serviceName: "orders", ip: "127.0.0.1", port: 8080 };
        await ok(http("POST /v1/ns/instance", instance));
        assert.equal((await ok(http("GET /v1/ns/instance/list", instance))).json.hosts.length, 1);
        // The checkpoint comes due after every other write that a start makes.
        await eventually(async () => assert.ok(await metric(node, "muster_checkpoints_total")));
        assert.match(node.output, /the disk is nearly full/);
        if (starts > 0) assert.equal(await node.stop(), 0);
      }
      rmSync(join(disk, "filler"));
      await eventually(() => publish("afterwards", 10));
      await eventually(async () => assert.equal(await metric(node, "muster_config_store_backlog_bytes"), 0));
      await node.restart("SIGKILL");
      await hasEverything();
    };
    try {
      await body({ disk, node, publish, endures, hasEverything });
    } catch (error) {
      console.error(node.output.slice(-3000));
      throw error;
    } finally {
      if (node.child) await node.stop("SIGKILL");
      execFileSync("umount", [disk]);
    }
  });
}

onSmallDisk(
  "the history loses only what came meanwhile, and marks the gap",
  ["--audit", "on", "--disk-reserve-mb", 0],
  async ({ disk, node }) => {
    await node.spawn().ready();
    const admin = new AdminClient({ address: node.address });
    const act = async (port) => {
      await admin.incidents.setLogLevel("info", undefined, 1000 + port);
      await ok(httpAt(node)("POST /v1/ns/instance", { serviceName: "orders", ip: "127.0.0.1", port }));
      // A search has all that came before it written.
      return (await admin.events.list()).events;
    };
    const before = await act(0);
    fill(disk);
    let acts = 0;
    // The last page of each file has room for some more.
    while ((await metric(node, "muster_events_total", "lost")) < 60) await act(++acts);
    const folder = join(node.dataDir, "events");
    const empty = readdirSync(folder).filter((name) => statSync(join(folder, name)).size === 0);
    assert.deepEqual(empty, ["running"]);

    rmSync(join(disk, "filler"));
    await act(++acts);
    const { events } = await admin.events.list({ limit: 1000 });
    assert.deepEqual(events.slice(-before.length), before);
    const told = events.filter(({ type }) => type === "audit" || type === "register").length;
    const missing = events.reduce((sum, { type, count }) => sum + (type === "dropped" ? count : 0), 0);
    assert.equal(told + missing, 2 * (acts + 1));
    assert.doesNotMatch(node.output, /left part of the history/);
  },
);

for (const bytes of [2000, 600_000]) {
  onSmallDisk(`under writes of ${bytes} bytes`, [], async ({ disk, node, publish, endures }) => {
    await node.spawn().ready();
    await publish("before", bytes);
    fill(disk);
    const write = async (writer) => {
      for (let count = 0; ; count++) await publish(`w${writer}-${count}`, bytes);
    };
    const writing = Promise.allSettled([1, 2, 3, 4].map(write));
    await eventually(() => assert.match(node.output, /the disk is nearly full/));
    assert.equal(await node.stop(), 0);
    await writing;
    await endures(1);
  });
}

onSmallDisk(
  "under a quota, which free space does not show",
  ["--snapshot-after-kb", 50],
  async ({ disk, node, publish, hasEverything }) => {
    node.env = { NODE_OPTIONS: `--require "${fileURLToPath(new URL("disk-quota.cjs", import.meta.url))}"` };
    await node.spawn().ready();
    await publish("before", 10);
    fill(disk);
    // The log has set room aside for this one. The config store and the snapshot that it makes due have not.
    await publish("last", 100_000);
    const unconfirmed = assert.rejects(publish("waits", 600_000));
    await eventually(() => assert.match(node.output, /a quota is used up/));
    await eventually(() => assert.match(node.output, /Write error|Commit failed|Input\/output/));
    assert.equal(await node.stop(), 0);
    await unconfirmed;

    await node.spawn().ready();
    await hasEverything();
    await ok(httpAt(node)("POST /v1/ns/instance", { serviceName: "orders", ip: "127.0.0.1", port: 8080 }));
    const waiting = publish("waits", 600_000).catch(() => {});
    await eventually(() => assert.match(node.output, /a quota is used up/));
    rmSync(join(disk, "filler"));
    await waiting;
    await eventually(() => publish("afterwards", 10));
    await eventually(async () => assert.equal(await metric(node, "muster_config_store_backlog_bytes"), 0));
    await node.restart("SIGKILL");
    await hasEverything();
  },
);

onSmallDisk("after a clean stop, with a snapshot due", [], async ({ node, publish, endures }) => {
  await node.spawn().ready();
  await publish("before", 100_000);
  await node.stop();
  node.flags.push("--snapshot-after-kb", 1);
  await endures(2);
});

onSmallDisk("with a new log segment due", [], async ({ node, publish, endures }) => {
  await node.spawn().ready();
  for (let count = 0; count < 8; count++) await publish(`large-${count}`, 2 * 2 ** 20);
  await node.stop("SIGKILL");
  await endures(2);
});

onSmallDisk("in a cluster that goes on writing", [], async ({ disk, node }) => {
  const ports = await freePorts(2);
  const members = [node.port, ...ports].map((port) => `127.0.0.1:${port}`).join();
  node.env = { ...CLUSTER_ENV, MUSTER_MEMBERS: members, MUSTER_ACCEPTORS: "1" };
  const others = ports.map(
    (port) => new ServerProcess({ port, env: node.env, flags: ["--placement", "single"] }),
  );
  const config = { dataId: "large", group: "G" };
  const publish = (content) =>
    eventually(() => ok(httpAt(others[0])("POST /v1/cs/configs", config, { form: { content } })));
  try {
    await Promise.all([node, ...others].map((member) => member.spawn().ready()));
    await node.stop("SIGKILL");
    fill(disk);
    await publish("a".repeat(500_000));
    await node.spawn().ready();
    await publish("b".repeat(500_000));
    await ok(httpAt(node)("POST /v1/ns/instance", { serviceName: "orders", ip: "127.0.0.1", port: 8080 }));
    rmSync(join(disk, "filler"));
    const { text } = await eventually(() => ok(httpAt(node)("GET /v1/cs/configs", config)));
    assert.equal(text, "b".repeat(500_000));
  } finally {
    await Promise.all(others.map((other) => other.stop("SIGKILL")));
  }
});

onSmallDisk(
  "a first start and a restore say why they fail, and work once there is room",
  [],
  async ({ disk, node }) => {
    fill(disk);
    assert.equal(await node.spawn().exited, 1);
    assert.match(node.output, /no space left on device/i);
    rmSync(join(disk, "filler"));
    await node.spawn().ready();

    const file = join(temporaryDirectory(), "a.backup");
    await musterWith({}, "backup", "--server", node.address, file);
    await node.stop();
    fill(disk);
    assert.throws(() => restoreBackup(file, join(disk, "restored")), /no space left on device/);
    rmSync(join(disk, "filler"));
    restoreBackup(file, join(disk, "restored"));
  },
);

test.run();
