import { pack, unpack } from "msgpackr";

/** Loses, delays and reorders messages, and cuts links one way or both. Like TCP, it never duplicates. */
export class Network {
  lossRate = 0;
  /** How long a message that is not urgent waits behind large ones. */
  backlogMs = 0;
  /** The share of messages that are held back long enough for many others to pass them. */
  stragglerRate = 0;
  /** Passes each message through msgpackr, as real links do. Slow, so only some runs do it. */
  encodes = true;
  /** Sees each message as `(from, to, message)`, and loses it by returning true. */
  drops = () => false;
  #cluster;
  /** For each node, those that it cannot reach. */
  #cuts = new Map();

  constructor(cluster) {
    this.#cluster = cluster;
  }

  cut(from, to) {
    this.#cuts.set(from, (this.#cuts.get(from) ?? new Set()).add(to));
  }

  /** Cuts every link between these nodes and the rest. */
  isolate(...side) {
    for (const outside of this.#cluster.nodes.filter((node) => !side.includes(node))) {
      for (const inside of side) {
        this.cut(inside, outside);
        this.cut(outside, inside);
      }
    }
  }

  heal() {
    this.#cuts.clear();
    this.drops = () => false;
  }

  /** Calls `deliver(node, message)` on a thread of whichever node is at the address. */
  send(from, address, message, threadName, deliver, urgent = false) {
    const { chance, nodes } = this.#cluster;
    const to = nodes.find((node) => (node.address === address || node.alias === address) && node.isUp);
    if (!to || this.#cuts.get(from)?.has(to) || this.drops(from, to, message) || chance.odds(this.lossRate))
      return;
    const delayMs = chance.odds(this.stragglerRate) ? chance.spread(5, 2000) : chance.between(0.2, 0.6);
    const copy = this.encodes ? unpack(pack(message)) : message;
    to.threads[threadName].clock.after(delayMs + (urgent ? 0 : this.backlogMs), () => deliver(to, copy));
  }

  /** A process that dies on a machine that stays up has its connections closed for it. */
  closeLinks(from) {
    const { address } = from;
    for (const to of this.#cluster.nodes) {
      if (to === from || !to.isUp || this.#cuts.get(from)?.has(to)) continue;
      to.threads.raft.clock.after(this.#cluster.chance.between(0.7, 3), () => to.actor.linkClosed(address));
    }
  }
}
