import { ServerError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { admit, type Card, foundingMembership, memberOf } from "../members/changes.js";
import { Founders } from "../members/founders.js";
import { randomId } from "../members/ids.js";
import type { Founding, Member, Membership, NodeId, Seeds } from "../model/member.js";
import type { PeerLinks } from "../model/raft-ports.js";
import type { Raft } from "../raft/raft.js";
import { type Envelope, type Greeting, isUrgent, type PeerMessage, type Welcome } from "./raft-messages.js";

const JOINING_GREETING_TICKS = 2;
const MEMBER_GREETING_TICKS = 5;
const REPORT_TICKS = 100;
const REMEMBERED_WARNINGS = 256;

/** Who is where: addresses messages, turns away those meant for others, and gets an empty node into a cluster. */
export class Directory {
  /** Another member has seen this node's removal commit. */
  isRemoved = false;
  /** Grows whenever a peer is heard from at a new address. */
  moves = 0;
  readonly founders: Founders;
  /** Fresher than the membership, which cannot be changed until the members have found each other. */
  private readonly cards = new Map<NodeId, Card>();
  private readonly warnings = new Set<string>();
  private membership: Membership;
  /** An id or a founding record that a crash could still erase is shown to nobody. */
  private mayGreet = false;
  /** Learned while joining, and greeted besides the listed nodes. */
  private inviter: string | null = null;
  private leaderAddress: string | null = null;
  private ticks = 0;

  constructor(
    private readonly raft: Raft,
    private readonly self: Card,
    seeds: Seeds,
    private readonly world: { peers: PeerLinks; log: Log; random(): number },
    /** Hears which node, of which cluster if any, answered at an address. */
    private readonly onAnswer: (dialed: string, nodeId: NodeId, clusterId: string | null) => void,
  ) {
    this.founders = new Founders(self, seeds);
    this.membership = raft.log.membership;
    this.checkFeatureLevel();
  }

  get clusterId(): string | null {
    return this.raft.disk.state.founding?.clusterId ?? null;
  }

  get committed(): Membership {
    return this.raft.log.membershipAt(this.raft.log.commitIndex);
  }

  get members(): Member[] {
    return this.committed.members.map((member) => ({ ...member, ...this.cardOf(member.id) }));
  }

  cardOf(id: NodeId): Card | undefined {
    return id === this.self.id ? this.self : this.cards.get(id);
  }

  addressOf(id: NodeId | null): string | undefined {
    return id === null ? undefined : (this.cardOf(id) ?? memberOf(this.raft.log.membership, id))?.address;
  }

  start(): void {
    this.raft.disk.whenSynced(() => {
      this.mayGreet = true;
      this.greetAll();
      this.foundIfAgreed();
    });
  }

  tick(): void {
    this.ticks++;
    if (this.clusterId === null) {
      this.foundIfAgreed();
      if (this.ticks % JOINING_GREETING_TICKS === 0) this.greetAll();
      if (this.ticks % REPORT_TICKS === 0) {
        const { silent, seeds } = this.founders;
        const fields = {
          listed: seeds.addresses.join(),
          silent: silent.join(),
          expected: seeds.expectedCount,
        };
        this.world.log.warn(
          fields,
          "waiting for a leader to admit this node, or for all listed nodes to agree",
        );
      }
    } else if (this.ticks % MEMBER_GREETING_TICKS === 0) {
      if (this.raft.leaderId === null) this.greetAll();
      else this.checkCards();
    }
  }

  /** Keeps up with the log's membership. */
  flush(): void {
    const { membership } = this.raft.log;
    if (membership === this.membership) return;
    for (const { id, address } of this.membership.members) {
      if (memberOf(membership, id)?.address !== address) this.cards.delete(id);
    }
    this.membership = membership;
    this.checkFeatureLevel();
  }

  readonly send = (to: NodeId, body: PeerMessage): void => {
    const address = this.addressOf(to);
    if (address !== undefined) this.post(address, to, body);
  };

  greet(address: string): void {
    if (this.mayGreet) this.post(address, null, { type: "greeting", dialed: address });
  }

  /** Deals with greetings and strangers. True if the message is from this cluster, for this node's other parts. */
  accept({ clusterId, from, to, address, featureLevel, body }: Envelope): boolean {
    if (to !== null && to !== this.self.id) {
      this.warnOnce(address, "refused messages meant for another node that was once at this address");
      return false;
    }
    const isOurs = clusterId !== null && clusterId === this.clusterId;
    if (isOurs) {
      const known = this.cards.get(from);
      if (known?.address !== address || known.featureLevel !== featureLevel) {
        this.cards.set(from, { id: from, address, featureLevel });
        this.moves++;
      }
    } else if (clusterId !== null && this.clusterId !== null) {
      this.warnOnce(
        address,
        "refused a node of another cluster; only a node with an empty data directory can join",
      );
    }
    if (body.type !== "greeting" && body.type !== "welcome") return isOurs;
    const card = { id: from, address, featureLevel };
    if (clusterId === null) this.admit(card);
    else if (this.clusterId === null && body.type === "greeting") this.inviter = address;
    if (body.type === "greeting") this.onGreeting(card, body);
    else this.onWelcome(card, clusterId, body);
    return false;
  }

  private post(address: string, to: NodeId | null, body: PeerMessage): void {
    const { id: from, featureLevel } = this.self;
    const envelope: Envelope = {
      clusterId: this.clusterId,
      from,
      to,
      address: this.self.address,
      featureLevel,
      body,
    };
    this.world.peers.send(address, envelope, isUrgent(body));
  }

  private greetAll(): void {
    if (this.isRemoved) return;
    const known = this.raft.log.membership.members.map((member) => this.addressOf(member.id));
    for (const address of new Set([...this.founders.others, ...known, this.inviter, this.leaderAddress])) {
      if (address && address !== this.self.address) this.greet(address);
    }
  }

  /** A late message from a member's old address would stand for good, as followers send each other nothing. */
  private checkCards(): void {
    for (const { id, address } of this.raft.log.membership.members) {
      if (id !== this.self.id && this.addressOf(id) !== address) this.greet(address);
    }
  }

  private admit(card: Card): void {
    const { leader, log } = this.raft;
    // A node that has moved or been restored first records its address, or the newcomer would dial the old one.
    if (memberOf(log.membership, this.self.id)?.address !== this.self.address) return;
    const next = leader?.canChangeMembership ? admit(log.membership, card) : undefined;
    if (next) leader?.changeMembership(next);
  }

  private onGreeting(card: Card, { dialed }: Greeting): void {
    if (!this.mayGreet) return;
    const standing = this.standingOf(card);
    this.post(card.address, card.id, {
      type: "welcome",
      dialed,
      roll: this.clusterId === null ? this.founders.roll : null,
      leaderAddress: this.addressOf(this.raft.leaderId) ?? null,
      standing,
      founding: standing === "member" ? this.foundingAsOfNow() : null,
    });
  }

  /** A founder may have moved since, and one that was restored from a backup had no address. */
  private foundingAsOfNow(): Founding | null {
    const { founding } = this.raft.disk.state;
    if (!founding) return null;
    const members = founding.membership.members.map((member) => ({
      ...member,
      address: this.addressOf(member.id) ?? member.address,
    }));
    return { ...founding, membership: { ...founding.membership, members } };
  }

  private standingOf({ id, featureLevel }: Card): Welcome["standing"] {
    const { committed } = this;
    if (memberOf(committed, id)) return "member";
    if (committed.removed.includes(id)) return "removed";
    return featureLevel < committed.featureLevel ? "outdated" : "stranger";
  }

  private onWelcome(card: Card, clusterId: string | null, welcome: Welcome): void {
    const { dialed, roll, standing, founding } = welcome;
    this.onAnswer(dialed, card.id, clusterId);
    if (standing === "removed") {
      this.isRemoved = true;
      this.warnOnce(
        this.self.address,
        "this node was removed; empty its data directory to let it join again",
      );
    } else if (standing === "outdated") {
      this.warnOnce(
        card.address,
        "the cluster uses features that this release lacks; upgrade this node to join",
      );
    }
    if (this.clusterId !== null) return;
    this.leaderAddress = welcome.leaderAddress ?? this.leaderAddress;
    if (founding) {
      this.enter(founding);
    } else {
      this.founders.record(dialed, { card, hasCluster: clusterId !== null, roll });
      this.foundIfAgreed();
    }
  }

  private foundIfAgreed(): void {
    const cards = this.mayGreet && this.clusterId === null ? this.founders.agreed : undefined;
    if (cards) this.enter({ clusterId: randomId(this.world.random), membership: foundingMembership(cards) });
  }

  private enter(founding: Founding): void {
    this.mayGreet = false;
    this.raft.enterCluster(founding);
    this.raft.disk.whenSynced(() => {
      this.mayGreet = true;
      this.world.log.info({ clusterId: founding.clusterId, nodeId: this.self.id }, "entered a cluster");
      this.raft.hurry();
    });
  }

  private checkFeatureLevel(): void {
    if (this.membership.featureLevel <= this.self.featureLevel) return;
    throw new ServerError(
      "cannot-start",
      `the cluster uses feature level ${this.membership.featureLevel}, and this release stops at ` +
        `${this.self.featureLevel}; run a newer release, or restore a backup from before the upgrade was finished`,
    );
  }

  private warnOnce(address: string, message: string): void {
    const key = `${address} ${message}`;
    if (this.warnings.has(key)) return;
    if (this.warnings.size === REMEMBERED_WARNINGS) this.warnings.clear();
    this.warnings.add(key);
    this.world.log.warn({ address }, message);
  }
}
