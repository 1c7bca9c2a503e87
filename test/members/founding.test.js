import { test } from "uvu";
import * as assert from "uvu/assert";
import { idsOf, Story } from "../sim/stories.js";

test("nothing is founded until every listed node has answered", () => {
  const story = new Story();
  const [a, b, c] = story.add(3);
  a.start();
  b.start();
  story.run(11_000);
  assert.equal(story.clusterIds, [null]);
  assert.not.ok(a.status.ready);
  assert.match(a.warnings.join(), /waiting/);
  c.start();
  story.settle();
  assert.equal(story.voterIds, idsOf(story.nodes));
});

test("a crash of any node at any point of founding still ends in one cluster of three", () => {
  for (const victim of [0, 1, 2]) {
    for (let changes = 0; changes < 8; changes++) {
      const story = new Story();
      for (const node of story.add(3)) node.start();
      const node = story.nodes[victim];
      node.disk.failAfter(changes);
      story.until(() => !node.isUp);
      node.start();
      story.settle();
      assert.equal(story.voterIds, idsOf(story.nodes));
      assert.is(story.clusterIds.length, 1);
    }
  }
});

test("a node that is listed under two names gets one vote", () => {
  const story = new Story();
  const [a, b] = story.add(2);
  a.alias = "localhost:8848";
  for (const node of [a, b]) {
    node.seeds = { addresses: [a.address, a.alias, b.address] };
    node.start();
  }
  story.settle();
  assert.equal(story.voterIds, idsOf([a, b]));
});

test("nodes whose lists disagree found nothing", () => {
  const story = new Story();
  const [a, b, c] = story.add(3);
  a.seeds = { addresses: [a.address, b.address] };
  c.seeds = { addresses: [b.address, c.address] };
  for (const node of story.nodes) node.start();
  story.run(5000);
  assert.equal(story.clusterIds, [null]);
});

test("an address server that shows each node only itself founds no cluster, until it shows all", () => {
  const story = new Story();
  for (const node of story.add(3)) {
    node.seeds = { addresses: [node.address], expectedCount: 3 };
    node.start();
  }
  story.run(5000);
  assert.equal(story.clusterIds, [null]);
  const addresses = story.nodes.map(({ address }) => address);
  for (const node of story.nodes) node.setSeeds({ addresses, expectedCount: 3 });
  story.settle();
  assert.equal(story.voterIds, idsOf(story.nodes));
});

test("two former standalone nodes that list each other stay apart, and both say why", () => {
  const story = new Story();
  const [a, b] = story.add(2);
  for (const node of [a, b]) {
    node.seeds = { addresses: [] };
    node.start();
  }
  story.until(() => a.status.ready && b.status.ready);
  assert.is(story.failureOf(a.command("addMember", { address: b.address })).code, "conflict");
  for (const node of [a, b]) {
    node.kill();
    node.seeds = { addresses: [a.address, b.address] };
    node.warnings = [];
  }
  a.start();
  story.run(1000);
  b.start();
  story.run(5000);
  for (const node of [a, b]) {
    assert.equal(idsOf(node.status.members), [node.id]);
    assert.match(node.warnings.join(), /another cluster/);
  }
});

test("the stored membership overrides the list that a node is restarted with", () => {
  const story = Story.settled(3);
  const [node] = story.followers;
  for (const other of story.nodes) other.kill();
  node.seeds = { addresses: [] };
  node.start();
  story.run(5000);
  assert.is(story.leader, undefined);
  assert.is(node.status.members.length, 3);
});

test.run();
