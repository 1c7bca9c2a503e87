import { every } from "#src/base/clock.js";
import { writeInstances } from "#src/model/instance.js";
import { SETTINGS } from "./node.js";

export const CALLER = { user: "shop", ip: "127.0.0.1" };

class Provider {
  /** It means to be listed. */
  isAlive = true;
  version = 0;

  constructor(world, service, fields) {
    const number = world.providers.push(this);
    Object.assign(this, { world, service, fields, ip: `127.0.${number >> 8}.${number & 255}`, port: 80 });
  }

  get instance() {
    const { ip, port, version, fields } = this;
    const metadataJson = JSON.stringify({ version: `${version}`, ...fields?.metadata });
    const enabled = fields?.enabled ?? true;
    return { ip, port, cluster: "DEFAULT", weight: 1, healthy: true, enabled, instanceId: "", metadataJson };
  }

  /** It dies, and nothing closes its sockets. */
  goSilent() {
    this.isAlive = false;
    this.timer.cancel();
  }
}

/** Registers on a connection, and again on the next, as the 2.x SDKs do. */
export class GrpcProvider extends Provider {
  /** It does not reconnect before then. */
  awayUntilMs = 0;
  /** The Python and Rust SDKs move only when they are cut off. */
  obeysResets = true;
  #connections = 0;

  constructor(world, service, node, fields) {
    super(world, service, fields);
    this.connect(node);
    this.timer = every(world.cluster.clock, world.cluster.chance.between(500, 3000), () => this.#reconnect());
  }

  get isConnected() {
    return this.run.isUp && this.run.connections.has(this.clientId);
  }

  /** `redoMs` later it registers again. */
  connect(node, redoMs = 0) {
    this.run = node.run;
    this.clientId = `${this.ip}_${++this.#connections}`;
    this.run.connections.set(this.clientId, this);
    if (redoMs > 0) this.world.cluster.clock.after(redoMs, () => this.change());
    else this.change();
  }

  change() {
    this.version++;
    const { clientId, service, instance } = this;
    const isSlow = this.fields?.isSlow ?? false;
    if (this.isConnected) this.run.send("publish", [clientId, service, writeInstances([instance]), isSlow]);
  }

  /** The node sends it away. */
  reset(awayMs) {
    this.awayUntilMs = this.world.cluster.nowMs + awayMs;
    this.run.close(this.clientId, "moved");
  }

  /** As the Java SDK: it opens the new connection, closes the old one, and registers at its next sweep. */
  askToMove(address) {
    const { world, run, clientId } = this;
    const { clock, chance } = world.cluster;
    clock.after(chance.spread(5, 200), () => {
      const node = world.ready.find((one) => one.address === address);
      if (!node || !this.obeysResets || clientId !== this.clientId) return;
      this.connect(node, chance.between(1, 3000));
      run.close(clientId, "moved");
    });
  }

  /** A client notices at once that its connection was closed, and then tries the nodes in turn. */
  closed(clientId) {
    const { world } = this;
    world.cluster.clock.after(
      world.cluster.chance.spread(5, 200),
      () => clientId === this.clientId && this.#reconnect(),
    );
  }

  #reconnect() {
    const { world } = this;
    const next =
      this.isAlive && !this.isConnected && world.cluster.nowMs >= this.awayUntilMs && world.anyReady();
    if (next) this.connect(next);
  }

  /** Its connection is dead, which its node has yet to notice. */
  loseConnection() {
    const { run, clientId } = this;
    this.clientId = undefined;
    run.acceptor.clock.after(SETTINGS.silenceMs + SETTINGS.probeTimeoutMs, () =>
      run.close(clientId, "silent"),
    );
  }

  probed(run, clientId) {
    if (clientId !== this.clientId)
      run.acceptor.clock.after(SETTINGS.probeTimeoutMs, () => run.close(clientId, "silent"));
  }

  goSilent() {
    super.goSilent();
    this.loseConnection();
  }

  exit() {
    super.goSilent();
    this.run.close(this.clientId, "disconnected");
  }
}

/** Beats over HTTP, each time to any node, and registers again when it is told that it is unknown. */
export class HttpProvider extends Provider {
  chooseNode = () => this.world.anyReady();

  constructor(world, service, node, fields) {
    super(world, service, fields);
    const { clock, chance } = world.cluster;
    const intervalMs = Number(fields?.metadata?.["preserved.heart.beat.interval"] ?? 5000);
    this.change(node);
    this.timer = clock.after(chance.between(0, intervalMs), () => {
      this.timer = every(clock, intervalMs, () => this.#beat());
      this.#beat();
    });
  }

  change(node = this.chooseNode()) {
    const version = ++this.version;
    this.isRegistered = false;
    node?.run.send(
      "registerHeartbeat",
      { service: this.service, instance: this.instance, caller: CALLER },
      ({ ok }) => {
        if (version === this.version) this.isRegistered = ok;
      },
    );
  }

  exit(node = this.chooseNode()) {
    this.goSilent();
    const { service, ip, port } = this;
    node?.run.send("deregisterHeartbeat", { service, ip, port, caller: CALLER });
  }

  #beat() {
    const { service, ip, port } = this;
    if (!this.isRegistered) return this.change();
    this.chooseNode()?.run.send("beat", { service, ip, port, caller: CALLER }, ({ value }) => {
      if (value === undefined && this.isAlive) this.change();
    });
  }
}
