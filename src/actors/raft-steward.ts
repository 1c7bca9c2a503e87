import { type Failure, quote, ServerError } from "../base/errors.js";
import { memberOf, type Observer, raiseRefusal, removalRefusal, remove, upkeep } from "../members/changes.js";
import type { NodeId } from "../model/member.js";
import type { Leader } from "../raft/leader.js";
import { SILENCE_TICKS } from "../raft/limits.js";
import type { Raft } from "../raft/raft.js";
import type { Reply } from "../runtime/mailbox.js";
import type { Directory } from "./raft-directory.js";
import { NO_LEADER, NOT_EMPTY, NOT_JOINED, TIMED_OUT } from "./raft-failures.js";
import type { Order } from "./raft-messages.js";

const DEADLINE_TICKS = 100;
const MAX_WISHES = 64;

/** An operator's request. Pursuing it twice does no harm, so it is pursued until it has come true. */
interface Wish {
  reply: Reply<null>;
  ticks: number;
  invited?: string;
  isMet(): boolean;
  pursue(id: number): void;
}

/** Changes who is in the cluster and who leads it: as operators ask, and on the leader also unasked. */
export class Steward {
  private readonly wishes = new Map<number, Wish>();

  constructor(
    private readonly raft: Raft,
    private readonly directory: Directory,
    private nextId: number,
  ) {}

  addMember(address: string, reply: Reply<null>): void {
    // Only an answer from the address shows that the node there now, and not a former one, is a member.
    this.add({
      reply,
      ticks: 0,
      invited: address,
      isMet: () => false,
      pursue: () => this.directory.greet(address),
    });
  }

  removeMember(id: NodeId, reply: Reply<null>): void {
    const { directory } = this;
    if (!memberOf(directory.committed, id))
      throw new ServerError("not-found", `no member has the id ${quote(id)}`);
    const isMet = (): boolean =>
      !memberOf(directory.committed, id) || (id === this.raft.id && directory.isRemoved);
    this.addOrder({ kind: "remove", id }, isMet, reply);
  }

  /** Never done unasked, as it ends the way back to the earlier release. */
  raiseFeatureLevel(featureLevel: number, reply: Reply<null>): void {
    const isMet = (): boolean => this.directory.committed.featureLevel >= featureLevel;
    this.addOrder({ kind: "raise", featureLevel }, isMet, reply);
  }

  transferLeadership(to: NodeId | null, reply: Reply<null>): void {
    const { raft } = this;
    const from = raft.leaderId;
    if (from === null) throw ServerError.from(NO_LEADER);
    if (to !== null && !memberOf(this.directory.committed, to)?.voter) {
      throw new ServerError("not-found", `no voter has the id ${quote(to)}`);
    }
    const isMet = (): boolean => (to === null ? (raft.leaderId ?? from) !== from : raft.leaderId === to);
    this.addOrder({ kind: "handOver", from, to }, isMet, reply);
  }

  tick(): void {
    for (const [id, wish] of this.wishes) {
      if (++wish.ticks < DEADLINE_TICKS) this.pursue(id, wish);
      else this.settle(id, wish.invited === undefined ? TIMED_OUT : NOT_JOINED);
    }
    const { leader, log } = this.raft;
    const next = leader?.canChangeMembership ? upkeep(log.membership, this.observer(leader)) : undefined;
    if (next) leader?.changeMembership(next);
  }

  flush(): void {
    for (const [id, wish] of this.wishes) if (wish.isMet()) this.settle(id);
  }

  onAnswer(dialed: string, nodeId: NodeId, clusterId: string | null): void {
    const { committed } = this.directory;
    const isUsed =
      (clusterId !== null && clusterId !== this.directory.clusterId) || committed.removed.includes(nodeId);
    if (!isUsed && !memberOf(committed, nodeId)) return;
    for (const [id, wish] of this.wishes)
      if (wish.invited === dialed) this.settle(id, isUsed ? NOT_EMPTY : undefined);
  }

  onOrder(from: NodeId, id: number, order: Order): void {
    const { leader } = this.raft;
    const failure = leader && this.carryOut(leader, order);
    if (!failure) return;
    if (from === this.raft.id) this.settle(id, failure);
    else this.directory.send(from, { type: "orderRefused", id, failure });
  }

  settle(id: number, failure?: Failure): void {
    const wish = this.wishes.get(id);
    this.wishes.delete(id);
    if (failure) wish?.reply.fail(failure);
    else wish?.reply.ok(null);
  }

  private addOrder(order: Order, isMet: () => boolean, reply: Reply<null>): void {
    const pursue = (id: number): void => {
      const { leaderId } = this.raft;
      if (leaderId === this.raft.id) this.onOrder(leaderId, id, order);
      else if (leaderId !== null) this.directory.send(leaderId, { type: "order", id, order });
    };
    this.add({ reply, ticks: 0, isMet, pursue });
  }

  private add(wish: Wish): void {
    if (this.raft.leaderId === null) throw ServerError.from(NO_LEADER);
    if (this.wishes.size === MAX_WISHES)
      throw new ServerError("overloaded", "too many changes are under way");
    const id = this.nextId++;
    this.wishes.set(id, wish);
    this.pursue(id, wish);
  }

  private pursue(id: number, wish: Wish): void {
    if (!wish.isMet()) wish.pursue(id);
  }

  private carryOut(leader: Leader, order: Order): Failure | undefined {
    const { id, log } = this.raft;
    let failure: Failure | undefined;
    if (order.kind === "handOver") {
      if (order.to === null ? order.from === id : order.to !== id) failure = this.handOver(leader, order.to);
    } else if (order.kind === "raise") {
      failure = this.raise(leader, order.featureLevel);
    } else if (leader.canChangeMembership && memberOf(log.membership, order.id)) {
      failure = removalRefusal(log.membership, order.id, this.observer(leader));
      if (!failure && order.id === id) failure = this.handOver(leader, null);
      else if (!failure) leader.changeMembership(remove(log.membership, order.id));
    }
    // A new leader has yet to hear from its followers, so it is too early for it to say no.
    return leader.ticks >= SILENCE_TICKS || leader.followers.size === 0 ? failure : undefined;
  }

  private raise(leader: Leader, featureLevel: number): Failure | undefined {
    const { membership } = this.raft.log;
    if (!leader.canChangeMembership || membership.featureLevel >= featureLevel) return undefined;
    const failure = raiseRefusal(membership, featureLevel, this.observer(leader));
    if (!failure) leader.changeMembership({ ...membership, featureLevel });
    return failure;
  }

  private handOver(leader: Leader, to: NodeId | null): Failure | undefined {
    if (leader.handOver(to ?? undefined)) return undefined;
    const subject = to === null ? "no other voter is" : "that voter is not";
    return { code: "conflict", message: `${subject} reachable, caught up and able to take writes` };
  }

  private observer(leader: Leader): Observer {
    const { followers } = leader;
    return {
      cardOf: (id) => this.directory.cardOf(id),
      isReachable: (id) => followers.get(id)?.reachable ?? true,
      isLost: (id) => followers.get(id)?.lost ?? false,
      isCaughtUp: (id) => leader.isCaughtUp(id),
    };
  }
}
