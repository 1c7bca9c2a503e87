import assert from "node:assert";
import { Run, SETTINGS } from "./node.js";
import { GrpcProvider, HttpProvider } from "./providers.js";

export const SERVICES = ["public@@G@@orders", "public@@G@@stock"];
/** The longest that a dead provider may stay listed: its silence, its node's, and the grace that follows. */
const LONGEST_GHOST_MS = 105_000;

const lineOf = ({ ip, healthy }) => `${ip} ${healthy}`;

/**
 * Providers of both kinds that come, change and go. No list ever holds an address twice. Once the
 * faults end, every node lists exactly the providers that are alive, and keeps nothing else.
 */
export class Discovery {
  static faultyMs = 15_000;
  static suiteSeeds = 10;
  services = SERVICES;
  providers = [];
  /** Each is called as `(run, service, hosts)` with every list that a ready node pushes. */
  checks = new Set();
  /** Sees each question and answer between nodes, and returns what is sent. */
  tamper = (data) => data;
  pushes = 0;
  bytesSent = 0;
  bytesSaved = 0;
  checkpointMs = SETTINGS.checkpointMs;

  constructor(cluster) {
    this.cluster = cluster;
    /** Otherwise a call to a node that is down meets silence. */
    this.refusesConnections = cluster.chance.odds(0.7);
  }

  get alive() {
    return this.providers.filter(({ isAlive }) => isAlive);
  }

  get ready() {
    return this.cluster.running.filter(({ run }) => run.isReady);
  }

  start(node) {
    node.wallOffsetMs ??= this.cluster.chance.pick([0, 0, -3_600_000, 3_600_000]);
    node.run = new Run(this, node);
    return { naming: node.run.naming.machine };
  }

  anyReady() {
    return this.cluster.chance.pick(this.ready);
  }

  grpc(node, service = SERVICES[0], fields = undefined) {
    return new GrpcProvider(this, service, node, fields);
  }

  http(node, service = SERVICES[0], fields = undefined) {
    return new HttpProvider(this, service, node, fields);
  }

  pushed(run, service, hosts) {
    this.pushes++;
    assert.equal(
      new Set(hosts.map(({ ip, port, clusterName }) => `${ip} ${port} ${clusterName}`)).size,
      hosts.length,
      `${run.node.name} lists an address twice`,
    );
    for (const check of this.checks) check(run, service, hosts);
  }

  act(node) {
    const { chance } = this.cluster;
    if (!node.run.isReady) return;
    const provider = chance.pick(this.alive);
    if (!provider || chance.odds(0.4))
      this[chance.pick(["grpc", "http"])](node, chance.pick(SERVICES), {
        isSlow: this.providers.length % 4 === 0,
      });
    else if (provider.reset && provider.isConnected && chance.odds(0.3))
      provider.reset(chance.spread(1, 5000));
    else provider[chance.pick(["change", "change", "exit", "goSilent"])]();
  }

  /** Whether these nodes list exactly these providers, as they last registered. */
  lists(
    nodes = this.ready,
    providers = this.alive,
    describe = ({ ip, healthy, metadataJson }) => `${ip} ${healthy} ${metadataJson}`,
  ) {
    const expected = providers
      .map(({ instance }) => describe(instance))
      .sort()
      .join();
    return nodes.every(
      ({ run }) =>
        this.services
          .flatMap((service) => run.core.hosts(service))
          .map(describe)
          .sort()
          .join() === expected,
    );
  }

  verify() {
    const { cluster } = this;
    // A removal that was asked for during the faults may still be under way.
    const until = (condition, limitMs) =>
      cluster.until(() => {
        const removed = cluster.leader?.actor.raft.log.membership.removed ?? [];
        for (const node of cluster.running) if (removed.includes(node.id)) node.kill();
        return condition();
      }, limitMs);
    // A change that only a node now dead had taken is lost, as a 1.x client never repeats a registration.
    until(() => this.ready.length === cluster.running.length);
    until(() => this.lists(this.ready, this.alive, lineOf), LONGEST_GHOST_MS);
    for (const provider of this.alive) provider.change();
    until(() => this.lists() && this.holdsNothingElse(), LONGEST_GHOST_MS);
  }

  holdsNothingElse() {
    const { running } = this.cluster;
    return running.every(
      ({ run: { core } }) =>
        core.copies.size === running.length - 1 &&
        core.registry.instanceCount - core.registry.persistent.size === this.alive.length &&
        core.registry.graves.size === 0,
    );
  }
}
