import { LOSSES } from "./client.js";
import type { EventType } from "./events.js";
import type { TraceFacts } from "./trace.js";

interface ShelfPlan {
  /** Of the history's bytes. A shelf that is full drops its own oldest events and nobody else's. */
  share: number;
  types: readonly EventType[];
}

/** The names are in the names of files. */
export const SHELVES = {
  administration: { share: 0.06, types: ["audit"] },
  writes: { share: 0.16, types: ["audit"] },
  refusals: { share: 0.03, types: ["audit"] },
  losses: { share: 0.2, types: ["deregister", "disconnect"] },
  departures: { share: 0.2, types: ["deregister", "disconnect"] },
  health: { share: 0.05, types: ["health"] },
  configs: { share: 0.08, types: ["config"] },
  nodes: { share: 0.02, types: ["node", "dropped"] },
  routine: {
    share: 0.2,
    types: ["register", "connect", "disconnect", "subscribe", "unsubscribe", "push-failed"],
  },
} satisfies Record<string, ShelfPlan>;

export type Shelf = keyof typeof SHELVES;

export const SHELF_NAMES = Object.keys(SHELVES) as Shelf[];

export function shelvesHolding(types: readonly EventType[]): Shelf[] {
  return SHELF_NAMES.filter((shelf) => SHELVES[shelf].types.some((type) => types.includes(type)));
}

export function shelfOf(facts: TraceFacts): Shelf {
  switch (facts.type) {
    case "deregister":
      return LOSSES.some((loss) => loss === facts.reason) ? "losses" : "departures";
    case "disconnect":
      if (facts.reason === "disconnected") return "routine";
      return facts.reason === "moved" || facts.reason === "server-stopping" ? "departures" : "losses";
    case "health":
      return "health";
    case "config":
      return "configs";
    case "node":
    case "dropped":
      return "nodes";
    case "audit":
      if (facts.outcome !== "ok" && facts.outcome !== "outcome-unknown") return "refusals";
      return facts.resources.every(({ kind }) => kind === "server") ? "administration" : "writes";
    default:
      return "routine";
  }
}

/** Every node hears of it, from the log or from the owner, so that one node's record is enough. */
export function isHearsay(facts: TraceFacts): boolean {
  return facts.type === "config" || ("source" in facts && facts.source !== "here");
}

/** A node has removed its copy without the owner's word, which may have given the real reason to others. */
export function isInferred(facts: TraceFacts): boolean {
  return facts.type === "deregister" && (facts.ownerVanished || facts.reason === "repaired");
}

/** One file of a shelf. */
export interface Segment {
  path: string;
  shelf: Shelf;
  /** Shared by the segments between which the shelf missed nothing: no restart, and no failed write. */
  stretch: number;
  /** No event in it is outside these. */
  firstMs: number;
  lastMs: number;
  bytes: number;
}

/** A time for which a node's shelf has all that the node heard of. */
export type Coverage = [shelf: Shelf, fromMs: number, toMs: number];
