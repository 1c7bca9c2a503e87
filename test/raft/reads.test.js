import { test } from "uvu";
import * as assert from "uvu/assert";
import { Story } from "../sim/stories.js";

test("a lagging node does not show a client an older value than it has seen elsewhere", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  const [lagging] = followers;
  const older = story.write(lagging, 1);
  story.network.drops = (_from, to, { body }) => to === lagging && body.type === "append";
  const newer = story.write(leader, 1);
  assert.equal(story.workload.rowOn(lagging, 1), older);
  assert.match(story.failureOf(story.workload.read(lagging, 1)).message, /catching up/);
  assert.is(lagging.status.lag, 1);
  story.network.heal();
  assert.equal(story.read(lagging, 1), newer);
});

test("a leader that has been replaced without knowing it answers no read", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  leader.freeze(1500);
  story.network.isolate(leader);
  story.write(followers[0], 0);
  const read = story.workload.read(leader, 0);
  assert.is(leader.status.role, "leader");
  assert.is(story.failureOf(read).code, "unavailable");
});

test("without a leader, a read fails within two seconds unless the operator allows stale ones", () => {
  const story = Story.settled(3);
  const [node] = story.followers;
  const row = story.write(node, 0);
  story.network.isolate(node);
  const read = story.workload.read(node, 0);
  story.until(() => read.outcome, 2000);
  assert.is(read.outcome.failure.code, "unavailable");
  assert.ok(node.status.ready);
  story.succeed(node.command("setStaleReads", { allowed: true }));
  assert.equal(story.read(node, 0), row);
  story.succeed(node.command("setStaleReads", { allowed: false }));
  assert.is(story.failureOf(story.workload.read(node, 0)).code, "unavailable");
});

test("the reads of one turn share one question to the leader", () => {
  const story = Story.settled(3);
  const questions = [];
  story.network.drops = (_from, _to, { body }) => {
    if (body.type === "read") questions.push(body);
    return false;
  };
  const reads = Array.from({ length: 200 }, () => story.workload.read(story.followers[0], 0));
  for (const read of reads) story.succeed(read);
  assert.is(questions.length, 1);
});

test("a lone node reads without a barrier, but not while it replays its log or once it has a learner", () => {
  const story = Story.settled(1);
  const [node] = story.nodes;
  const row = story.write(node, 0);
  assert.equal(story.workload.read(node, 0).outcome, { ok: true, value: row });
  node.cutPower();
  node.start();
  node.threads.state.clock.stall(500);
  story.run(400);
  assert.not.ok(node.threads.acceptor.consensus.isCurrent);
  assert.equal(story.read(node, 0), row);
  assert.ok(node.threads.acceptor.consensus.isCurrent);
  const flagsAtSending = [];
  story.network.drops = (_from, _to, { body }) => {
    if (body.type === "append") flagsAtSending.push(node.threads.acceptor.consensus.isCurrent);
    return false;
  };
  story.add(1)[0].start();
  story.settle();
  assert.equal([...new Set(flagsAtSending)], [false]);
});

test("a restarted node is ready only once it has caught up with the leader", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  const [node] = followers;
  node.kill();
  const row = story.write(leader, 0);
  story.network.drops = (_from, to, { body }) => to === node && body.type === "append";
  node.start();
  story.run(15_000);
  assert.not.ok(node.status.ready);
  story.network.heal();
  story.until(() => node.status.ready);
  assert.equal(story.workload.rowOn(node, 0), row);
});

test("a restarted node that finds no leader for ten seconds is ready on what it knew to be committed", () => {
  const story = Story.settled(3);
  const [node] = story.followers;
  const row = story.write(node, 0);
  story.run(1500);
  for (const other of story.nodes) other.cutPower();
  node.start();
  story.run(9500);
  assert.not.ok(node.status.ready);
  story.until(() => node.threads.state.consensus.view.ready, 1000);
  assert.equal(story.workload.rowOn(node, 0), row);
  assert.is(story.failureOf(story.workload.read(node, 0)).code, "unavailable");
});

test.run();
