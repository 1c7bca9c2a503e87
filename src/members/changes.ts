import type { Failure } from "../base/errors.js";
import type { Member, Membership, NodeId } from "../model/member.js";

/* Each function gives the next membership, which differs from the last by at most one voter. */

const REMEMBERED_REMOVALS = 64;

/** What a node says of itself in each message. */
export type Card = Omit<Member, "voter">;

/** What the leader can tell of the members, itself included. */
export interface Observer {
  cardOf(id: NodeId): Card | undefined;
  isReachable(id: NodeId): boolean;
  /** Silent for long enough to be given up. A member may be neither this nor reachable. */
  isLost(id: NodeId): boolean;
  isCaughtUp(id: NodeId): boolean;
}

export function memberOf(membership: Membership, id: NodeId): Member | undefined {
  return membership.members.find((member) => member.id === id);
}

export function foundingMembership(cards: Card[]): Membership {
  return {
    members: cards.map((card) => ({ ...card, voter: true })),
    featureLevel: commonLevel(cards),
    removed: [],
  };
}

/** Adds an empty node as a learner, unless it is known already or is too old to read the log. */
export function admit(membership: Membership, card: Card): Membership | undefined {
  const isKnown = memberOf(membership, card.id) || membership.removed.includes(card.id);
  if (isKnown || card.featureLevel < membership.featureLevel) return undefined;
  return { ...membership, members: [...membership.members, { ...card, voter: false }] };
}

export function remove(membership: Membership, id: NodeId): Membership {
  return {
    ...membership,
    members: membership.members.filter((member) => member.id !== id),
    removed: [...membership.removed, id].slice(-REMEMBERED_REMOVALS),
  };
}

export function removalRefusal(membership: Membership, id: NodeId, observer: Observer): Failure | undefined {
  const voters = membership.members.filter((member) => member.voter && member.id !== id);
  if (voters.length === 0) return { code: "conflict", message: "the only voter cannot be removed" };
  const reachable = voters.filter((voter) => observer.isReachable(voter.id)).length;
  if (2 * reachable > voters.length) return undefined;
  return {
    code: "conflict",
    message: `only ${reachable} of the ${voters.length} voters that would remain can be reached, which is no majority`,
  };
}

/** A member that is away may have been rolled back since it last spoke, so it counts as not upgraded. */
export function raiseRefusal(membership: Membership, level: number, observer: Observer): Failure | undefined {
  const obstacles = membership.members.flatMap(({ id, address }) => {
    const card = observer.isReachable(id) ? observer.cardOf(id) : undefined;
    if (!card) return [`${address} cannot be reached`];
    return card.featureLevel < level ? [`${address} runs a release that stops at ${card.featureLevel}`] : [];
  });
  if (obstacles.length === 0) return undefined;
  return {
    code: "conflict",
    message: `feature level ${level} needs every member, and ${obstacles.join(", and ")}`,
  };
}

/** The next change that the leader makes unasked, if any is due. */
export function upkeep(membership: Membership, observer: Observer): Membership | undefined {
  return refresh(membership, observer) ?? advanceLearner(membership, observer);
}

/** Records new addresses and releases. */
function refresh(membership: Membership, observer: Observer): Membership | undefined {
  const members = membership.members.map((member) => {
    const card = observer.isReachable(member.id) ? observer.cardOf(member.id) : undefined;
    const isSame = !card || (card.address === member.address && card.featureLevel === member.featureLevel);
    return isSame ? member : { ...member, ...card };
  });
  const isSame = members.every((member, at) => member === membership.members[at]);
  return isSame ? undefined : { ...membership, members };
}

/**
 * A learner at another member's address is that node with a new disk. The old member goes first:
 * promoting first would raise the majority while a voter is gone for good.
 */
function advanceLearner(membership: Membership, observer: Observer): Membership | undefined {
  for (const learner of membership.members) {
    if (learner.voter || !observer.isCaughtUp(learner.id)) continue;
    const former = membership.members.find((other) => other !== learner && other.address === learner.address);
    if (!former) {
      const members = membership.members.map((other) =>
        other === learner ? { ...other, voter: true } : other,
      );
      return { ...membership, members };
    }
    if (observer.isLost(former.id)) return remove(membership, former.id);
  }
  return undefined;
}

function commonLevel(cards: Card[]): number {
  return Math.min(...cards.map((card) => card.featureLevel));
}
