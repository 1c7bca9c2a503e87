import type { NodeId, Seeds } from "../model/member.js";
import type { Card } from "./changes.js";

export interface SeedAnswer {
  card: Card;
  hasCluster: boolean;
  /** The answering node's own `roll`. */
  roll: NodeId[] | null;
}

/**
 * Decides when empty nodes may found a cluster: every listed node has answered, none has a cluster,
 * and all name the same founders. Nodes count by id, so one that is listed twice counts once.
 */
export class Founders {
  /** By the address as it is listed, which need not be the one that the node advertises. */
  private readonly answers = new Map<string, SeedAnswer>();

  constructor(
    private readonly self: Card,
    public seeds: Seeds,
  ) {}

  /** The listed addresses that have to be asked. */
  get others(): string[] {
    return this.seeds.addresses.filter((address) => address !== this.self.address);
  }

  get silent(): string[] {
    return this.others.filter((address) => !this.answers.has(address));
  }

  /** The sorted ids of the nodes with which this one is willing to found a cluster, if it is. */
  get roll(): NodeId[] | null {
    const { addresses, expectedCount } = this.seeds;
    const ids = new Set<NodeId>();
    if (addresses.includes(this.self.address) || (addresses.length === 0 && expectedCount === undefined)) {
      ids.add(this.self.id);
    }
    for (const address of this.others) {
      const answer = this.answers.get(address);
      if (!answer || answer.hasCluster) return null;
      ids.add(answer.card.id);
    }
    return ids.has(this.self.id) && (expectedCount ?? ids.size) === ids.size ? [...ids].sort() : null;
  }

  /** The founders, if it falls to this node to write the founding record. The others adopt that one. */
  get agreed(): Card[] | undefined {
    const { roll } = this;
    if (roll?.[0] !== this.self.id) return undefined;
    const cards = new Map([[this.self.id, this.self]]);
    for (const address of this.others) {
      const answer = this.answers.get(address) as SeedAnswer;
      if (answer.card.id === this.self.id) continue;
      if (answer.roll?.join() !== roll.join()) return undefined;
      cards.set(answer.card.id, answer.card);
    }
    return [...cards.values()];
  }

  record(listedAs: string, answer: SeedAnswer): void {
    if (this.seeds.addresses.includes(listedAs)) this.answers.set(listedAs, answer);
  }
}
