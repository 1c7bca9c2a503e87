import assert from "node:assert/strict";
import { join } from "node:path";
import { AdminClient } from "#src/client/admin/index.js";
import { musterWith, run } from "../backup/support.js";
import { httpOf } from "../http/support.js";
import { MUSTER, ServerProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { buildNextRelease } from "./next-release.js";
import { patiently, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

const test = suite("changing release");
const NEXT = buildNextRelease();
/** Between a client's requests. Most of this test is waiting for starts, which a heavier load only slows. */
const PAUSE_MS = 50;
const CONFIG = { namespaceId: "public", groupName: "G", dataId: "marker" };
const count = (node) => httpOf(node)("POST /v3/counter");
const cluster = (node, command) => musterWith({}, "cluster", command, "--address", node.address);
const configsOf = ({ address }) => new AdminClient({ address }).configs;

function install(node, command) {
  node.commandLine = () => ServerProcess.prototype.commandLine.call(node).with(1, command);
  return node;
}

test("a cluster under load rolls forward, back and forward; once that is finished, the way back is a backup", () =>
  withRig(3, async (rig) => {
    const [first, second, third] = rig.nodes;
    const [before, after] = ["before", "after"].map((name) => join(temporaryDirectory(), name));
    await rig.start();
    const changeReleases = async (workload) => {
      const roll = async (command, nodes = rig.nodes) => {
        for (const node of nodes) {
          assert.equal(await node.stop(), 0);
          await install(node, command).spawn().ready();
          await workload.progress(rig.nodes, 5);
        }
      };
      await roll(NEXT, [first, second]);
      assert.match(
        (await cluster(third, "finish-upgrade")).output,
        new RegExp(`${third.address} runs a release that stops at`),
      );
      await roll(NEXT, [third]);
      assert.match(
        (await cluster(first, "status")).output,
        /99\.0\.0.*reached 3 of 3 nodes, and can be rolled back/s,
      );
      assert.match((await count(first)).text, /finish the upgrade first/);

      await roll(MUSTER);
      await roll(NEXT);
      await configsOf(first).publish(CONFIG, { content: "before" });
      assert.equal((await musterWith({}, "backup", "--server", first.address, before)).code, 0);
      assert.match((await cluster(second, "finish-upgrade")).output, /is in force/);
      assert.equal((await count(second)).json.data, 1);
      await configsOf(first).publish(CONFIG, { content: "after" });

      await second.stop();
      assert.equal(await install(second, MUSTER).spawn().exited, 1);
      assert.match(
        second.output,
        /muster: the cluster uses feature level \d+, and this release stops at \d+/,
      );
      await install(second, NEXT).spawn().ready();
      assert.equal((await count(second)).json.data, 2);
    };
    await underLoad(rig, changeReleases, PAUSE_MS);

    await run(process.execPath, [NEXT, "backup", "--server", first.address, after]);
    await rig.kill();
    for (const node of rig.nodes) install(node, MUSTER).dataDir = temporaryDirectory();
    const restore = (file) => musterWith({}, "restore", "--data-dir", first.dataDir, file);
    assert.match((await restore(after)).output, /restore it with release 99\.0\.0 or later/);
    assert.equal((await restore(before)).code, 0);
    await rig.start();
    await rig.allVote();
    assert.equal((await patiently(() => configsOf(third).get(CONFIG))).content, "before");
    for (const { output } of rig.nodes) assert.doesNotMatch(output, /restored\.invalid/);
  }));

test.run();
