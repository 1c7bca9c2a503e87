import type { FuzzyKind, FuzzyName, Presence } from "../../model/fuzzy.js";
import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export interface FuzzySourceProtocol {
  /** What matches now. From then on the asker is told of every name that comes or goes. */
  matching(message: { acceptor: number; pattern: FuzzyName; limit: number }): FuzzyName[];
  /** Those of these names that do not exist. */
  absent(names: FuzzyName[]): FuzzyName[];
}

export function fuzzySourceAddress(kind: FuzzyKind): Address<FuzzySourceProtocol> {
  return `fuzzy-${kind}@state`;
}

export interface FuzzyWatchesProtocol {
  changed(presence: Presence): void;
  /** Anything may have come or gone. */
  replaced(nothing: undefined): void;
}

export function fuzzyWatchesAddress(kind: FuzzyKind, acceptor: number): Address<FuzzyWatchesProtocol> {
  return `fuzzy-${kind}-watches@${acceptorThread(acceptor)}`;
}
