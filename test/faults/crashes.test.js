import { existsSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withClient } from "./requests.js";
import { patiently, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

function fileAppears({ dataDir }, pattern) {
  return new Promise((resolve) => {
    const watcher = watch(dataDir, (_event, name) => {
      if (!pattern.test(name)) return;
      watcher.close();
      resolve();
    });
  });
}

for (const [size, name] of [
  [1, "a standalone node"],
  [3, "a whole cluster"],
]) {
  test(`${name} keeps every acknowledged write over power cuts, at first start and mid-snapshot too`, () =>
    withRig(size, (rig) =>
      underLoad(rig, async (workload) => {
        const settingUp = fileAppears(rig.nodes[0], /^log-/);
        for (const node of rig.nodes) node.spawn();
        await settingUp;
        await rig.kill();

        for (const node of rig.nodes) node.spawn();
        await patiently(() =>
          assert.ok(rig.nodes.every(({ dataDir }) => existsSync(join(dataDir, "format")))),
        );
        await sleep(Math.random() * 400);
        await rig.kill();

        for (const moment of [
          () => workload.progress(),
          () => fileAppears(rig.nodes[0], /^snapshot.*unfinished/),
          () => fileAppears(rig.nodes[0], /^snapshot$/),
        ]) {
          await rig.start();
          await moment();
          await rig.kill();
        }
        await rig.start();
      }),
    ));
}

test("a node whose sync fails acknowledges nothing more, exits with the reason, and recovers", () =>
  withRig(1, async (rig) => {
    const [node] = await rig.start();
    await withClient(node, async (client) => {
      await client.publish("synced", "kept");
      writeFileSync(node.env.FAIL_SYNC_WHILE, "");
      assert.instance(await client.publish("unsynced", "lost").catch((error) => error), Error);
    });
    assert.is(await node.exited, 1);
    assert.match(node.output, `cannot write the log in ${node.dataDir}: EIO`);

    rmSync(node.env.FAIL_SYNC_WHILE);
    await rig.start();
    assert.equal(
      await withClient(node, async (client) => [await client.read("synced"), await client.read("unsynced")]),
      ["kept", ""],
    );
  }));

test.run();
