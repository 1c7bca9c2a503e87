import { test } from "uvu";
import * as assert from "uvu/assert";
import { refound } from "#src/actors/raft-refound.js";
import { FORGETFUL, idsOf, Story } from "../sim/stories.js";
import { MemoryDisk } from "../support/memory-disk.js";
import { openMemoryStorage } from "../support/memory-storage.js";

test("a wiped node does not help elect a leader that lacks an acknowledged write", () => {
  const story = Story.settled(3);
  const { leader: a, followers } = story;
  const [b, c] = followers;
  story.network.isolate(c);
  const row = story.write(a, 0);
  const formerId = b.id;
  b.wipe();
  a.cutPower();
  b.start();
  story.network.heal();
  story.run(20_000);
  assert.is.not(b.id, formerId);
  assert.is(story.leader, undefined);
  assert.equal([b.status.role, b.status.ready], ["joining", false]);
  a.start();
  story.settle();
  assert.equal(story.voterIds, idsOf(story.nodes));
  assert.equal(story.read(c, 0), row);
});

test("each node in turn can lose its disk: it catches up, its old self goes, and then it votes", () => {
  const story = Story.settled(3, FORGETFUL);
  const { clusterIds } = story;
  for (const node of story.nodes) {
    story.writeMany(story.leader, 12);
    const witness = story.nodes.find((other) => other !== node);
    const shapes = [];
    witness.threads.state.consensus.watch(({ members }) => {
      const shape = `${members.filter(({ voter }) => voter).length} of ${members.length}`;
      if (shape !== shapes.at(-1)) shapes.push(shape);
    });
    node.wipe();
    node.start();
    story.workload.verify();
    assert.equal(shapes, ["3 of 3", "3 of 4", "2 of 3", "3 of 3"]);
    assert.equal(story.voterIds, idsOf(story.nodes));
  }
  assert.equal(story.clusterIds, clusterIds);
});

test("a standalone node grows to three with its data, and can then be lost", () => {
  const story = new Story(FORGETFUL);
  const [first] = story.add(1);
  first.seeds = { addresses: [] };
  first.start();
  story.settle();
  story.writeMany(first, 18);
  const row = story.write(first, 1);
  const [second, third] = story.add(2);
  second.start();
  third.start();
  story.settle();
  first.cutPower();
  story.until(() => story.leader);
  assert.equal(story.read(third, 1), row);
  story.write(second, 0);
});

test("a node that knows no member joins when it is invited", () => {
  const story = Story.settled(3);
  const [node] = story.add(1);
  node.seeds = { addresses: [], expectedCount: 0 };
  node.start();
  story.run(3000);
  assert.is(node.status.role, "joining");
  story.succeed(
    story.nodes.find((other) => other !== story.leader).command("addMember", { address: node.address }),
  );
  story.settle();
  assert.equal(story.voterIds, idsOf(story.nodes));
  const absent = story.leader.command("addMember", { address: "nowhere:8848" });
  assert.is(story.failureOf(absent).code, "outcome-unknown");
});

test("a learner that has not caught up gets no vote and holds up no write", () => {
  const story = Story.settled(1);
  const [node] = story.add(1);
  story.network.drops = (_from, to, { body }) => to === node && body.type === "append";
  node.start();
  story.run(5000);
  assert.equal([node.status.role, node.status.ready], ["learner", false]);
  assert.is(story.voterIds.length, 1);
  story.write(story.leader, 0);
});

test("five shrink to three, the leader among those that go, and the removed are told and stay out", () => {
  const story = Story.settled(5);
  const leaving = [story.leader, story.followers[0]];
  for (const node of leaving) story.succeed(node.command("removeMember", { id: node.id }));
  const { term } = story.leader.status;
  leaving[0].kill();
  leaving[0].start();
  story.run(10_000);
  for (const { status } of leaving) assert.equal([status.role, status.ready], ["removed", false]);
  assert.equal(story.voterIds, idsOf(story.nodes.filter((node) => !leaving.includes(node))));
  assert.is(story.leader.status.term, term);
  assert.is(
    story.failureOf(story.leader.command("addMember", { address: leaving[1].address })).code,
    "conflict",
  );
});

test("a removal that would leave no working majority is refused", () => {
  const story = Story.settled(3);
  const [down, up] = story.followers;
  down.kill();
  story.run(2000);
  assert.match(story.failureOf(up.command("removeMember", { id: up.id })).message, /no majority/);
  assert.is(story.failureOf(up.command("removeMember", { id: "nobody" })).code, "not-found");
  story.succeed(up.command("removeMember", { id: down.id }));
  const alone = Story.settled(1);
  assert.match(
    alone.failureOf(alone.leader.command("removeMember", { id: alone.leader.id })).message,
    /only voter/,
  );
});

test("all nodes can restart at new addresses", () => {
  const story = Story.settled(3);
  const { clusterIds } = story;
  const row = story.write(story.leader, 0);
  for (const node of story.nodes) {
    node.kill();
    node.address = `new-${node.address}`;
  }
  for (const node of story.nodes) node.start();
  story.run(30_000);
  assert.is(story.leader, undefined);
  for (const node of story.nodes) node.setSeeds({ addresses: story.nodes.map(({ address }) => address) });
  assert.ok(story.settle() < 3000);
  assert.equal(story.read(story.followers[0], 0), row);
  assert.equal(story.clusterIds, clusterIds);
});

test("the feature level rises only when asked and with every member upgraded, and then keeps older releases out", () => {
  const story = Story.settled(3);
  const restartAt = (node, featureLevel) => {
    node.kill();
    node.featureLevel = featureLevel;
    node.start();
    story.run(3000);
    return node.threads.acceptor.consensus.view.featureLevel;
  };
  const old = story.leader.featureLevel;
  const raise = () => story.followers[0].command("raiseFeatureLevel", old + 1);
  for (const node of story.nodes) {
    assert.match(story.failureOf(raise()).message, `${node.address} runs a release that stops at ${old}`);
    assert.is(restartAt(node, old + 1), old);
  }
  const away = story.followers[1];
  away.kill();
  story.run(3000);
  assert.match(story.failureOf(raise()).message, `${away.address} cannot be reached`);
  away.start();
  story.run(3000);
  story.succeed(raise());
  assert.is(story.leader.status.featureLevel, old + 1);
  const [late] = story.add(1);
  late.start();
  story.run(3000);
  assert.is(story.leader.status.members.length, 3);
  assert.match(late.warnings.join(), /upgrade this node/);
  assert.throws(() => restartAt(story.nodes[0], old), /run a newer release/);
});

test("a survivor is refounded with its data and new ids, and former members can neither join nor lead it", () => {
  const story = Story.settled(3, FORGETFUL);
  const [survivor, ...lost] = story.nodes;
  story.writeMany(survivor, 12);
  const row = story.write(survivor, 0);
  const before = survivor.status;
  for (const node of story.nodes) node.cutPower();
  survivor.disk.later = (task) => story.clock.defer(task);
  const { recovered, store } = openMemoryStorage(survivor.disk, story.clock);
  store.write(refound(recovered, survivor.address, story.chance.random), () => survivor.start());
  story.until(() => survivor.isUp && survivor.status.ready);
  assert.is.not(survivor.id, before.nodeId);
  assert.is.not(survivor.status.clusterId, before.clusterId);
  for (const node of lost) node.start();
  story.run(5000);
  assert.equal(idsOf(survivor.status.members), [survivor.id]);
  assert.equal(story.read(survivor, 0), row);
  for (const node of lost) node.wipe();
  for (const node of lost) node.start();
  story.settle();
  assert.equal(story.read(lost[0], 0), row);
  assert.equal(story.voterIds, idsOf(story.nodes));
});

test("a node that is put back from a copy of its directory stops, and names the way to rejoin", () => {
  const story = Story.settled(3);
  const [node] = story.followers;
  const copy = new MemoryDisk();
  for (const name of node.disk.list()) {
    const file = node.disk.open(name);
    copy.create(name).write(0, file.read(0, file.size()));
  }
  story.write(node, 0);
  node.kill();
  node.disk = copy;
  node.start();
  assert.throws(() => story.run(1000), /lost entries that it acknowledged.*rejoin/);
});

test("a late message from a member's old address misleads a follower only for a moment", () => {
  const story = Story.settled(3);
  const [mover, witness] = story.followers;
  let late;
  story.network.drops = (from, _to, envelope) => {
    if (from === mover) late = { ...envelope, to: witness.id };
    return false;
  };
  story.until(() => late);
  story.network.drops = () => false;
  mover.kill();
  mover.address = "elsewhere:8848";
  mover.start();
  story.settle();
  story.run(1000);
  const addressKnown = () => witness.status.members.find(({ id }) => id === mover.id).address;
  assert.is(addressKnown(), mover.address);

  witness.actor.receive(late);
  story.until(() => addressKnown() === late.address);
  story.run(3000);
  assert.is(addressKnown(), mover.address);
});

test.run();
