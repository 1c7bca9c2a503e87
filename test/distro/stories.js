import assert from "node:assert";
import { test } from "uvu";
import { SimCluster } from "../sim/cluster.js";
import { Discovery } from "./discovery.js";

/** `DISCOVERY_SEEDS=200` tells each story 200 times over. */
const SEEDS = Number(process.env.DISCOVERY_SEEDS ?? 1);

export function settled(size, seed, Workload = Discovery) {
  const cluster = new SimCluster({ seed, Workload, clockDrift: 0.01 });
  cluster.network.encodes = false;
  for (const node of cluster.add(size)) node.start();
  allReady(cluster);
  cluster.run(cluster.chance.between(1000, 2000));
  return cluster;
}

export function allReady(cluster) {
  cluster.until(() => cluster.running.every(({ run }) => run.isReady));
}

/** A test on a settled cluster, for several seeds. Its nodes come in a different order of roles each time. */
export function story(title, size, tell, Workload) {
  test(title, async () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const cluster = settled(size, seed, Workload);
      try {
        await tell({ cluster, world: cluster.workload, nodes: cluster.nodes, network: cluster.network });
      } catch (error) {
        error.message += ` (seed ${seed}, at ${Math.round(cluster.nowMs)} ms)`;
        throw error;
      }
    }
  });
}

/** Some providers of each kind on each node, once every node lists them. */
export function populate(world, perNode = 3) {
  const providers = world.ready.flatMap((node) =>
    Array.from({ length: perNode }, () =>
      world.services.flatMap((service) => [world.grpc(node, service), world.http(node, service)]),
    ).flat(),
  );
  world.cluster.until(() => world.lists(), 1000);
  return providers;
}

function always(world, check) {
  world.checks.add(check);
  return () => world.checks.delete(check);
}

/** From now on every list pushed holds each of these, healthy. Returns the function that ends the demand. */
export function keepListed(world, providers, nodes) {
  return always(world, ({ node }, service, hosts) => {
    if (nodes && !nodes.includes(node)) return;
    const healthy = new Set(hosts.filter((host) => host.healthy).map(({ ip }) => ip));
    for (const { ip } of providers.filter((provider) => provider.service === service))
      assert.ok(healthy.has(ip), `${node.name} shows ${ip} as missing or unhealthy`);
  });
}

export function keepUnlisted(world, providers, nodes) {
  return always(world, ({ node }, _service, hosts) => {
    if (nodes && !nodes.includes(node)) return;
    for (const { ip } of providers)
      assert.ok(!hosts.some((host) => host.ip === ip), `${node.name} lists ${ip} again`);
  });
}

export function hostAt(node, { service, ip }) {
  return node.run.core.hosts(service).find((host) => host.ip === ip);
}

/** Commits a command of the naming machine. */
export function commit(cluster, node, command) {
  const call = {};
  node.threads.acceptor.consensus.submit("naming", command, (outcome) => {
    call.outcome = outcome;
  });
  assert.deepEqual(cluster.outcomeOf(call), { ok: true, value: "done" });
}
