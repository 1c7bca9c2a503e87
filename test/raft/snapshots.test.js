import { test } from "uvu";
import * as assert from "uvu/assert";
import { ChunkStream, readChunk } from "#src/actors/replica-chunks.js";
import { REPLICA } from "#src/runtime/protocols/replica.js";
import { FORGETFUL, Story } from "../sim/stories.js";

/** A cluster with one stopped follower that the leader's log no longer reaches. */
function leftBehind(seed) {
  const story = Story.settled(3, { ...FORGETFUL, seed });
  const { leader, followers } = story;
  const [behind] = followers;
  story.writeMany(leader, 6);
  behind.kill();
  story.writeMany(leader, 18);
  story.run(2000);
  assert.is(leader.status.logBytes, 0);
  return { story, leader, behind };
}

test("a node that the log has left behind gets the leader's exact state, while writes go on", () => {
  const { story, leader, behind } = leftBehind();
  let chunks = 0;
  story.network.drops = (_from, _to, { body }) => {
    if (body.type !== "chunk") return false;
    story.workload.write(leader, ++chunks % 6);
    return chunks === 3;
  };
  behind.start();
  story.workload.verify();
  assert.is(chunks, 8, "six chunks, one of them twice, and the end: a second transfer was not needed");
});

test("a crash at any point of installing a snapshot leaves the old state or the new", () => {
  for (let changes = 0; ; changes++) {
    const { story, behind } = leftBehind(changes);
    behind.start();
    behind.disk.failAfter(changes);
    story.run(1500);
    if (behind.isUp) {
      assert.ok(changes > 10);
      break;
    }
    behind.start();
    story.workload.verify();
  }
});

test("the log is not compacted past what a machine's store has synced", () => {
  const story = Story.settled(1, FORGETFUL);
  const [node] = story.nodes;
  node.machines.config.store.sync = () => {};
  story.writeMany(node, 30);
  assert.is(node.status.snapshotIndex, 0);
  node.cutPower();
  node.files = {};
  node.start();
  story.workload.verify();
  story.until(() => node.status.snapshotIndex > 0);
});

test("a store that was lost, or that outlived its log, stops start-up and names the way back", () => {
  const losses = {
    "config store is missing": (node) => {
      node.files = {};
    },
    "config store is ahead of the log": (node) => {
      const { files } = node;
      node.wipe();
      node.files = files;
    },
  };
  for (const [cause, lose] of Object.entries(losses)) {
    const story = Story.settled(1, FORGETFUL);
    const [node] = story.nodes;
    story.writeMany(node, 12);
    story.run(1000);
    node.kill();
    lose(node);
    node.start();
    assert.throws(
      () => story.run(1000),
      ({ code, message }) => code === "cannot-start" && message.includes(cause) && message.includes("rejoin"),
    );
  }
});

test("a backup holds every machine as of one index, whatever is written while it is read", () => {
  const story = Story.settled(1, FORGETFUL);
  const [node] = story.nodes;
  const rows = [0, 2, 4, 1, 3, 5].map((key) => story.write(node, key));
  const { stream, meta } = story.succeed(node.command("openSnapshot", null));
  assert.is(meta.index, rows.at(-1).index);
  const readNext = () => node.command("readStream", stream, REPLICA);
  const records = [];
  for (let chunk = story.succeed(readNext()); chunk; chunk = story.succeed(readNext())) {
    records.push(...readChunk(chunk).records);
    story.writeMany(node, 6);
  }
  assert.equal(records, rows);
  assert.is(story.failureOf(readNext()).code, "not-found");
});

test("a stream that is given up lets go of the machines' old state", () => {
  const closed = [];
  const machine = (name) => ({
    snapshot: () => ({ next: () => ({ value: name }), return: () => closed.push(name) }),
  });
  const chunks = new ChunkStream({ naming: machine("naming"), access: machine("access") }, true, 1);
  assert.equal(readChunk(chunks.next()), { name: "naming", records: ["naming"] });
  chunks.close();
  assert.equal(closed, ["naming", "access"]);
});

test.run();
