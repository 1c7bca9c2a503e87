import assert from "node:assert";
import { test } from "uvu";
import { Draining } from "./draining.js";
import { keepListed, populate, story } from "./stories.js";
import { Writer } from "./writer.js";

const connectionsOn = ({ run }) => run.connections.size;

/** Forty-eight connections, of which some ignore a request to move, and a writer that follows one on each node. */
function crowd({ cluster, world, nodes }) {
  const providers = populate(world, 8);
  const connected = providers.filter(({ clientId }) => clientId);
  for (const provider of connected) provider.obeysResets = cluster.chance.odds(0.85);
  keepListed(world, providers);
  const writers = nodes.map((node, index) => {
    const provider = connected.find(({ run }) => run === node.run);
    return new Writer(cluster, `127.9.9.${index}`, () => provider.isConnected && provider.run.node);
  });
  return { writers, connections: connected.length };
}

story(
  "a rolling restart unlists nothing, loses no write, pauses writes for under 3 s and ends evenly spread",
  3,
  async (scene) => {
    const { world, nodes } = scene;
    const { writers, connections } = crowd(scene);
    for (const node of nodes) {
      await world.stop(node);
      await world.pass(scene.cluster.chance.spread(10, 5000));
      node.start();
      await world.until(() => node.run.isReady);
    }
    const pausesMs = writers.map(({ longestPauseMs }) => longestPauseMs);
    assert.ok(Math.max(...pausesMs) < 3000, `writes paused for ${pausesMs} ms`);
    for (const writer of writers) writer.finish();

    const isSpread = () =>
      nodes.map(connectionsOn).every((count) => count > connections / 5 && count <= connections / 2);
    assert.ok(!isSpread());
    await world.until(isSpread, 300_000);
    await world.until(() => world.holdsNothingElse(), 60_000);
    assert.ok(isSpread() && world.lists());
  },
  Draining,
);

story(
  "a drained leader gives away its leadership, clients and heartbeats, and takes its share again when told to",
  3,
  async (scene) => {
    const { cluster, world } = scene;
    const { leader: drained } = cluster;
    const { writers } = crowd(scene);
    assert.ok((await world.tellDrain(drained, "setDraining", true)).ok);
    await world.until(
      () => connectionsOn(drained) === 0 && cluster.leader && cluster.leader !== drained,
      3000,
    );
    for (const writer of writers) writer.finish();
    await world.until(() => drained.run.core.own.size === 0);

    assert.ok((await world.tellDrain(drained, "setDraining", false)).ok);
    await world.until(() => connectionsOn(drained) >= 10, 60_000);
    await world.until(() => drained.run.core.own.size > connectionsOn(drained), 10_000);
  },
  Draining,
);

story(
  "nodes that are all stopped at once do not wait for each other",
  3,
  async (scene) => {
    const { cluster, world, nodes } = scene;
    populate(world);
    const calls = nodes.map((node) => node.command("drainToStop", undefined, "drain@acceptor"));
    await world.until(() => calls.every(({ outcome }) => outcome), 1000);
    for (const { run } of cluster.running) run.stop();
  },
  Draining,
);

test.run();
