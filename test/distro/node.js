import { pack, unpack } from "msgpackr";
import { DistroActor } from "#src/actors/distro.js";
import { Checkpoints } from "#src/actors/distro-checkpoints.js";
import { Peers, replyTo } from "#src/actors/distro-peers.js";
import { NamingActor } from "#src/actors/naming.js";
import { DISCOVERY_SETTINGS } from "#src/node/settings/discovery.js";
import { Pulse } from "#src/operations/pulse.js";
import { NodeStatus } from "#src/runtime/node-status.js";
import { NAMING, subscriptionsAddress } from "#src/runtime/protocols/naming.js";

export const defaultsOf = (table) =>
  Object.fromEntries(Object.entries(table).map(([name, row]) => [name, row.default]));

export const SETTINGS = { ...defaultsOf(DISCOVERY_SETTINGS), acceptors: 1 };

const EVERY_HOST = { clusters: "", healthyOnly: false };
const failed = (code) => ({ ok: false, failure: { code, message: "simulated" } });

/** The simulator's one acceptor thread has no number. */
function withOneAcceptor({ office, ...thread }) {
  const plain = (address) => address.replace("@acceptor-0", "@acceptor");
  const mailbox = (address) => office.mailbox(plain(address));
  return {
    ...thread,
    office: { mailbox, host: (address, handlers) => office.host(plain(address), handlers) },
  };
}

/** One run of a simulated node's discovery: the production actors, and an acceptor without sockets. */
export class Run {
  status = new NodeStatus(NodeStatus.allocate());
  /** By client id: the provider at the other end. */
  connections = new Map();
  #world;

  constructor(world, node) {
    const { chance } = world.cluster;
    const [state, acceptor] = [node.threads.state, node.threads.acceptor].map(withOneAcceptor);
    const { status } = this;
    Object.assign(this, { node, acceptor, mailbox: acceptor.office.mailbox(NAMING) });
    this.#world = world;
    for (const { clock } of [state, acceptor]) clock.wallOffsetMs = node.wallOffsetMs ?? 0;
    status.hold("loading");
    status.hold("catching-up");
    acceptor.consensus.watch(({ ready }) => {
      status[ready ? "release" : "hold"]("catching-up");
      this.#subscribe();
    });
    const log = { warn: (_fields, message) => node.warnings.push(message) };
    const surroundings = { ...state, status, log, trace: { enabled: false } };
    this.trace = surroundings.trace;
    this.peers = new Peers(surroundings, (...call) => this.#carry(...call));
    this.naming = new NamingActor(surroundings, SETTINGS, {
      epoch: `${node.name}-${chance.below(2 ** 40).toString(36)}`,
      stamps: { bump() {}, read: () => 0 },
      peers: this.peers,
      consensus: state.consensus,
    });
    this.core = this.naming.core;
    this.checkpoints = new Checkpoints(
      surroundings,
      this.naming,
      this.#store(state.clock),
      world.checkpointMs,
    );
    this.distro = new DistroActor(surroundings, this.naming, this.peers, state.consensus, () => {
      status.release("loading");
      this.#subscribe();
    });
    this.pulse = new Pulse(acceptor, 0);
    this.pulse.probe = (clientId) => this.connections.get(clientId)?.probed(this, clientId);
    acceptor.office.host(subscriptionsAddress(0), { changed: ([service]) => this.#push(service) });
  }

  get isUp() {
    return this.acceptor.clock.alive;
  }

  get isReady() {
    return this.isUp && !this.status.heldBy;
  }

  /** As a request that the acceptor has read. */
  send(kind, message, done = () => {}) {
    this.acceptor.clock.after(0.1, () => this.mailbox.request(kind, message, done));
  }

  close(clientId, reason) {
    this.connections.get(clientId)?.closed(clientId);
    if (!this.connections.delete(clientId)) return;
    this.acceptor.clock.after(0.1, () => this.mailbox.tell("disconnect", { clientId, reason }));
  }

  /** As SIGTERM. */
  stop() {
    const { node, distro, checkpoints } = this;
    this.status.hold("stopping");
    for (const clientId of this.connections.keys()) this.close(clientId, "server-stopping");
    node.threads.state.clock.after(1, () => distro.flush(() => checkpoints.stop(() => node.kill())));
    this.#world.cluster.until(() => !this.isUp);
  }

  /** A subscriber to every service is there from the moment that the node is ready. */
  #subscribe() {
    if (!this.isReady) return;
    for (const service of this.#world.services)
      this.mailbox.tell("watch", { acceptor: 0, service, watched: true });
  }

  #push(service) {
    this.mailbox.request("hosts", { service, selection: EVERY_HOST }, ({ value }) => {
      if (this.isReady) this.#world.pushed(this, service, JSON.parse(Buffer.from(value.hosts)));
    });
  }

  #carry(address, { node: recipient, handler, data, timeoutMs }, done) {
    const world = this.#world;
    const { network, nodes } = world.cluster;
    const { clock } = this.node.threads.state;
    let isSettled = false;
    const settle = (outcome) => {
      if (isSettled) return;
      isSettled = true;
      timeout.cancel();
      done(outcome);
    };
    const timeout = clock.after(timeoutMs, () => settle(failed("outcome-unknown")));
    const post = (from, to, value, deliver) => {
      const bytes = Buffer.from(pack(value));
      world.bytesSent += bytes.length;
      network.send(from, to, { body: { type: handler } }, "state", (node) => deliver(node, unpack(bytes)));
    };
    const from = this.peers.view.self;
    if (!nodes.some((node) => node.address === address && node.isUp) && world.refusesConnections)
      clock.after(1, () => settle(failed("unavailable")));
    post(this.node, address, world.tamper(data), (node, question) => {
      const answer = (outcome) =>
        post(
          node,
          this.node.address,
          outcome.ok ? { ok: true, value: world.tamper(outcome.value) } : outcome,
          (asker, copy) => asker.run === this && settle(copy),
        );
      if (node.id === recipient) node.run.peers.answer(from, handler, question, replyTo(answer));
      else answer(failed("unavailable"));
    });
  }

  #store(clock) {
    const { files } = this.node;
    return {
      read: () => (files.checkpoint ?? []).map((page) => unpack(page)),
      save: (pages, afresh, done) => {
        const written = afresh ? [] : files.checkpoint;
        const rest = pages[Symbol.iterator]();
        const write = () => {
          const { value: page } = rest.next();
          if (page) {
            written.push(Buffer.from(pack(page)));
            this.#world.bytesSaved += written.at(-1).length;
            clock.after(1, write);
          } else {
            files.checkpoint = written;
            done();
          }
        };
        clock.after(1, write);
      },
    };
  }
}
