import { test } from "uvu";
import * as assert from "uvu/assert";
import { Story } from "../sim/stories.js";

/** The longest simulated time from a fault of the leader to the next acknowledged write, over many seeds. */
function slowestFailover(size, fault) {
  let slowestMs = 0;
  for (let seed = 1; seed <= 25; seed++) {
    const story = Story.settled(size, { seed });
    const { leader, followers, chance } = story;
    // A write under way leaves the followers' logs unequal.
    story.run(chance.between(0, 100));
    story.workload.write(leader, 0);
    story.run(chance.between(0, 0.5));
    story.network.cut(leader, followers[0]);
    story.workload.write(leader, 0);
    story.run(chance.between(0, 1));
    story.network.heal();
    fault(leader);
    const startMs = story.nowMs;
    story.write(chance.pick(followers), 0);
    slowestMs = Math.max(slowestMs, story.nowMs - startMs);
  }
  return slowestMs;
}

for (const size of [3, 5]) {
  test(`of ${size} nodes, a killed leader is replaced without waiting for a timeout`, () => {
    const slowestMs = slowestFailover(size, (leader) => leader.kill());
    assert.ok(slowestMs < 500, `took ${slowestMs} ms`);
  });

  test(`of ${size} nodes, a frozen leader is replaced within a second and a half`, () => {
    const slowestMs = slowestFailover(size, (leader) => leader.freeze(60_000));
    assert.ok(slowestMs < 1500, `took ${slowestMs} ms`);
  });
}

const HARMLESS = {
  "a follower that was cut off": (story) => story.network.isolate(story.followers[0]),
  "a follower that cannot hear the leader": (story) => story.network.cut(story.leader, story.followers[0]),
  "a link that takes seconds to carry an entry": (story) => {
    story.network.backlogMs = 3000;
  },
  "one broken link": (story) => story.followers[0].actor.linkClosed(story.leader.address),
  "a stall of the whole machine": (story) => story.nodes.map((node) => node.freeze(4000)),
  "a stall of every state thread": (story) => story.nodes.map((node) => node.threads.state.clock.stall(4000)),
  "a two-second sync on every disk": (story) => story.nodes.map((node) => node.diskThread.stall(2000)),
};

for (const [trouble, cause] of Object.entries(HARMLESS)) {
  test(`${trouble} causes no election`, () => {
    const story = Story.settled(3);
    const { leader } = story;
    const { term } = leader.status;
    cause(story);
    story.workload.write(leader, 0);
    story.run(5000);
    story.network.heal();
    story.settle();
    assert.is(story.leader, leader);
    assert.is(leader.status.term, term);
  });
}

test("a leader that can send but not receive makes way for another", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  for (const follower of followers) story.network.cut(follower, leader);
  story.until(() => followers.includes(story.leader), 3000);
  story.write(followers[0], 0);
});

test("a leader whose disk hangs hands over", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  leader.diskThread.stall(60_000);
  story.write(followers[0], 0);
  story.until(() => followers.includes(story.leader), 4000);
});

test("leadership moves to the voter named, and no write under way fails", () => {
  const story = Story.settled(3);
  const [asked, heir] = story.followers;
  const transfer = asked.command("transferLeadership", { to: heir.id });
  const writes = [];
  for (let round = 0; round < 40; round++) {
    writes.push(...story.nodes.map((node) => story.workload.write(node, 0)));
    story.run(0.3);
  }
  story.succeed(transfer);
  assert.is(story.leader, heir);
  for (const write of writes) story.succeed(write);
});

test("leadership is not handed to a voter that is down, or to nobody", () => {
  const story = Story.settled(3);
  const { leader, followers } = story;
  followers[0].kill();
  story.run(2000);
  assert.is(story.failureOf(leader.command("transferLeadership", { to: followers[0].id })).code, "conflict");
  assert.is(story.failureOf(leader.command("transferLeadership", { to: "nobody" })).code, "not-found");
  assert.is(story.leader, leader);
  const alone = Story.settled(1);
  assert.is(alone.failureOf(alone.leader.command("transferLeadership", {})).code, "conflict");
});

test.run();
