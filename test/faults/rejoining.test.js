import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withClient } from "./requests.js";
import { patiently, raftMetric, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

const isReady = async ({ address }) =>
  (await fetch(`http://${address}/nacos/v1/console/health/readiness`)).ok;

function wipe({ dataDir }) {
  rmSync(dataDir, { recursive: true });
  mkdirSync(dataDir);
}

/** By then the start of the log is gone from memory too, so an empty node needs a snapshot. */
const hasCompacted = (node) =>
  patiently(async () => assert.ok((await raftMetric(node, "snapshot_index")) > 400));

function lastSegment({ dataDir }) {
  const names = readdirSync(dataDir).filter((name) => /^log-\d+$/.test(name));
  return join(dataDir, names.sort().at(-1));
}

test("every node in turn loses its disk, founds nothing, is unready while behind, and votes again", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      await rig.start();
      await Promise.all(rig.nodes.map(hasCompacted));
      for (const node of rig.nodes) {
        await rig.kill([node]);
        wipe(node);
        rig.isolate(node);
        node.spawn();
        await patiently(async () => assert.is(await raftMetric(node, "role", '"joining"'), 1));
        await workload.progress(rig.others(node));
        assert.not(await isReady(node));
        assert.is(await raftMetric(node, "role", '"joining"'), 1);

        rig.heal();
        await node.ready();
        await rig.allVote();
        assert.ok((await raftMetric(node, "snapshot_index")) > 400);
      }
    }),
  ));

test("a torn last write is dropped and the node catches up; other damage stops start-up with a way to rejoin that works", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      const [node] = await rig.start();
      await hasCompacted(node);
      await rig.kill([node]);

      const log = lastSegment(node);
      const written = readFileSync(log);
      const end = written.findLastIndex((byte) => byte !== 0) + 1;
      writeFileSync(log, Buffer.concat([written.subarray(0, end), Buffer.from([0xb7, 1, 2, 3, 4])]));
      await workload.progress(rig.others(node));

      // It hears heartbeats but gets no entries, so it knows that it is behind.
      rig.cut((_from, to, { isControl }) => to === node && !isControl);
      node.spawn();
      await patiently(async () => assert.ok((await raftMetric(node, "lag_entries")) >= 25));
      assert.not(await isReady(node));
      rig.heal();
      await node.ready();
      assert.match(node.output, "dropped an unfinished");
      await workload.progress();
      await rig.kill([node]);

      for (const [file, at] of [
        [log, Math.floor(end / 2)],
        [join(node.dataDir, "snapshot"), 500],
      ]) {
        const sound = readFileSync(file);
        writeFileSync(file, sound.with(at, sound[at] ^ 1));
        const acknowledged = workload.writesThrough(node);
        assert.is(await node.spawn().exited, 1);
        assert.match(node.output, `${file} is damaged at byte`);
        assert.match(node.output, `move ${node.dataDir} aside and start this node again`);
        assert.is(workload.writesThrough(node), acknowledged);
        writeFileSync(file, sound);
      }
      wipe(node);
      await rig.start([node]);
      await rig.allVote();
    }),
  ));

test("a standalone node grows to three, which keep its data without it", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      const [first, ...later] = rig.nodes;
      const clustered = first.env;
      first.env = { ...clustered, MUSTER_MEMBERS: "", MUSTER_CLUSTER_SECRET: "" };
      await rig.start([first]);
      await hasCompacted(first);
      const large = "large ".repeat(1_500_000);
      await withClient(first, (client) => client.publish("large", large));

      await first.stop();
      first.env = clustered;
      await rig.start([first]);
      await workload.progress([first]);
      await rig.start(later);
      await rig.allVote();

      await rig.kill([first]);
      await workload.progress(later);
      assert.ok((await patiently(() => withClient(later[0], (client) => client.read("large")))) === large);
      await rig.start([first]);
    }),
  ));

test.run();
