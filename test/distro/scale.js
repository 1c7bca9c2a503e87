/*
 * Measures replication in the simulator at a size that the suite cannot afford:
 *
 *   node --expose-gc --max-old-space-size=7000 test/distro/scale.js NODES INSTANCES CONNECTIONS
 *
 * Bytes are those of the messages, before gRPC's framing. Simulated time has the protocol's waits and
 * round trips in it and no CPU, so the CPU that this process used for each step is given too.
 */
import assert from "node:assert";
import { allReady, settled } from "./stories.js";

const [size = 3, instances = 100_000, connections = 10_000] = process.argv.slice(2).map(Number);
const SERVICES = 10_000;
const CHANGES_PER_SECOND = 1000;

const cluster = settled(size, 1);
const { workload: world, nodes, chance, network } = cluster;
const perConnection = instances / connections;

function publish(number, weight) {
  const connection = Math.floor(number / perConnection);
  const ip = `127.${connection >> 16}.${(connection >> 8) & 255}.${connection & 255}`;
  const metadata = {
    version: `1.${number % 97}.0`,
    zone: `zone-${number % 7}`,
    protocol: "http",
    build: `${number}`,
    "preserved.register.source": "SPRING_CLOUD",
  };
  // Through JSON, as from an acceptor, so that no two instances share their text.
  const [clientId, service, instance] = JSON.parse(
    JSON.stringify([
      `1700000000000_${ip}_40000`,
      `public@@DEFAULT_GROUP@@service-${number % SERVICES}`,
      {
        ip,
        port: 8080,
        cluster: "DEFAULT",
        weight,
        healthy: true,
        enabled: true,
        instanceId: "",
        metadataJson: JSON.stringify(metadata),
      },
    ]),
  );
  nodes[connection % size].run.core.connections.publish(clientId, service, [instance]);
}

function agree() {
  return nodes.every(({ run: { core } }) =>
    nodes.every(({ run }) => {
      const { owner, digest } = run.core.own;
      return run.core === core || core.copies.get(owner.epoch)?.digest === digest;
    }),
  );
}

function measure(what, step) {
  const [{ bytesSent, bytesSaved }, { nowMs }, cpu] = [world, cluster, process.cpuUsage()];
  step();
  const { user, system } = process.cpuUsage(cpu);
  const figures = [
    `${((cluster.nowMs - nowMs) / 1000).toFixed(2)} s simulated`,
    `${((world.bytesSent - bytesSent) / 1000).toFixed(1)} kB sent`,
    `${((world.bytesSaved - bytesSaved) / 1000).toFixed(1)} kB saved`,
    `${((user + system) / 1e6).toFixed(2)} s of CPU`,
  ];
  console.log(`${what}: ${figures.join(", ")}`);
}

function churn(seconds) {
  for (let change = 0; change < seconds * CHANGES_PER_SECOND; change++) {
    publish(chance.below(instances), 2 + change);
    cluster.run(1000 / CHANGES_PER_SECOND);
  }
}

function heapBytes() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

const emptyBytes = heapBytes();
measure("register all at once", () => {
  for (let number = 0; number < instances; number++) publish(number, 1);
  cluster.until(agree);
});
cluster.run(10_000);
console.log(`heap per instance and node: ${Math.round((heapBytes() - emptyBytes) / instances / size)} B`);
measure("idle", () => cluster.run(10_000));
measure(`${CHANGES_PER_SECOND} changes a second`, () => churn(10));
measure("agree after the last change", () => cluster.until(agree));
network.isolate(nodes[0]);
churn(15);
network.heal();
measure("heal a cut of 15 s under that churn", () => cluster.until(agree));
network.isolate(nodes[0]);
measure("a cut that outlasts the grace", () => cluster.run(40_000));
network.heal();
measure("heal it", () => cluster.until(agree));
const [node] = nodes;
cluster.run(10_000);
measure("load a node from its checkpoint", () => {
  node.kill();
  node.start();
  allReady(cluster);
});
measure("load a node that has no checkpoint", () => {
  node.kill();
  node.files.checkpoint = undefined;
  node.start();
  allReady(cluster);
});
measure("its clients register again", () => {
  for (let number = 0; number < instances; number++)
    if (Math.floor(number / perConnection) % size === 0) publish(number, 1);
  cluster.until(agree);
});
for (const { run } of nodes) assert.equal(run.core.registry.instanceCount, instances);
