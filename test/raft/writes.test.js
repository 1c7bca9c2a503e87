import { test } from "uvu";
import * as assert from "uvu/assert";
import { Story } from "../sim/stories.js";

function countMessages(story, type) {
  const counter = { count: 0 };
  story.network.drops = (_from, _to, { body }) => {
    if (body.type === type) counter.count++;
    return false;
  };
  return counter;
}

test("a forwarded write whose answer is lost is not sent again, and so cannot undo a later one", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  story.network.cut(leader, followers[0]);
  const first = story.workload.write(followers[0], 0);
  story.until(() => first.row);
  const later = story.write(leader, 0);
  assert.is(story.failureOf(first).code, "outcome-unknown");
  story.network.heal();
  story.settle();
  assert.equal(story.read(followers[0], 0), later);
});

test("a write that died with its leader is sent to the next, and applied once", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  story.network.drops = (from) => from === leader;
  const write = story.workload.write(followers[0], 0);
  story.run(20);
  assert.is(leader.status.lastIndex, followers[0].status.lastIndex + 1);
  leader.kill();
  story.succeed(write);
  story.network.heal();
  leader.start();
  story.workload.verify();
});

test("without a majority, writes fail within two seconds, and then at once", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  for (const follower of followers) follower.cutPower();
  const appended = story.workload.write(leader, 0);
  story.until(() => appended.outcome, 2000);
  assert.is(appended.outcome.failure.code, "outcome-unknown");
  story.run(2000);
  const refused = story.workload.write(leader, 0);
  story.until(() => refused.outcome, 150);
  assert.is(refused.outcome.failure.code, "unavailable");
});

test("the writes of one turn travel and are synced together", () => {
  const story = Story.settled(3);
  const appends = countMessages(story, "append");
  const writes = Array.from({ length: 500 }, () => story.workload.write(story.followers[0], 0));
  for (const write of writes) story.succeed(write);
  assert.is(appends.count, 2);
});

test("an entry larger than every window gets through, and is sent once", () => {
  const story = Story.settled(3, { limits: { batchBytes: 1000, windowBytes: 4000, uncommittedBytes: 8000 } });
  let sentBytes = 0;
  story.network.drops = (_from, _to, { body }) => {
    sentBytes += body.entries?.length ?? 0;
    return false;
  };
  for (const follower of story.followers) follower.diskThread.stall(1000);
  story.succeed(story.workload.write(story.leader, 1, "acceptor", "x".repeat(100_000)));
  story.settle();
  assert.is(Math.floor(sentBytes / 100_000), 2);
});

test("a command past the size limit, or past the thread's allowance, is refused at once", () => {
  const story = Story.settled(1);
  const write = (bytes) => story.workload.write(story.leader, 0, "acceptor", new Uint8Array(bytes)).outcome;
  assert.is(write(32 * 2 ** 20).failure.code, "invalid");
  assert.is(write(22 * 2 ** 20), undefined);
  assert.is(write(22 * 2 ** 20), undefined);
  assert.is(write(22 * 2 ** 20).failure.code, "overloaded");
});

test("writes are refused as overloaded while the disks or the machines are behind, and memory stays bounded", () => {
  const limits = { uncommittedBytes: 2000, snapshotAfterBytes: 2000, logBytes: 6000, retainedBytes: 0 };
  for (const clockOf of [(node) => node.diskThread, (node) => node.threads.state.clock]) {
    const story = Story.settled(3, { limits });
    for (const node of story.nodes) clockOf(node).stall(2000);
    const writes = [];
    for (let count = 0; count < 100; count++) {
      writes.push(story.workload.write(story.leader, 0));
      story.run(0.5);
    }
    assert.is(story.failureOf(writes.at(-1)).code, "overloaded");
    assert.ok(story.leader.status.logBytes < 7000);
    story.succeed(writes[0]);
    story.workload.verify();
  }
});

test("a long run of entries from a deposed leader is found and replaced in a few round trips", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  story.network.isolate(leader);
  for (let count = 0; count < 300; count++) story.workload.write(leader, 0);
  story.until(() => followers.includes(story.leader));
  for (let count = 0; count < 400; count++) story.workload.write(followers[0], 0);
  story.run(2000);
  story.succeed(story.leader.command("transferLeadership", {}));
  story.network.heal();
  const mismatches = countMessages(story, "mismatch");
  story.workload.verify();
  assert.ok(mismatches.count >= 1 && mismatches.count <= 2, `${mismatches.count} round trips`);
});

test("a leader whose disk is nearly full hands over and refuses writes, and catches up once it has room", () => {
  const story = Story.settled(3);
  const { leader: full, followers } = story;
  full.setDiskFull(true);
  story.until(() => followers.includes(story.leader), 500);
  story.run(500);
  const { lastIndex } = full.status;
  assert.is(story.failureOf(story.workload.write(full, 0)).code, "unavailable");
  const row = story.write(followers[0], 0);
  assert.is(full.status.lastIndex, lastIndex);
  assert.ok(full.status.ready);
  full.setDiskFull(false);
  assert.equal(story.read(full, 0), row);
});

for (const size of [1, 3]) {
  test(`when all ${size} disks fill together, writes are refused and reads go on, even after a restart`, () => {
    const story = Story.settled(size);
    const row = story.write(story.leader, 0);
    for (const node of story.nodes) node.setDiskFull(true);
    for (const node of story.nodes) node.kill();
    for (const node of story.nodes) node.start();
    story.settle();
    for (const node of story.nodes) {
      assert.match(story.failureOf(story.workload.write(node, 0)).message, /disk/);
      assert.equal(story.read(node, 0), row);
    }
  });
}

test("a write whose sync fails is never acknowledged, and the node stops", () => {
  const story = Story.settled(1);
  const { leader } = story;
  const kept = story.write(leader, 0);
  leader.disk.failAfter(1);
  const write = story.workload.write(leader, 2);
  story.until(() => !leader.isUp);
  assert.is(write.outcome, undefined);
  leader.start();
  assert.equal(story.read(leader, 0), kept);
});

test.run();
