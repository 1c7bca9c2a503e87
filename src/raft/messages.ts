import type { Bundle } from "../model/raft-entry.js";

export interface Candidacy {
  type: "preVote" | "vote";
  term: number;
  lastIndex: number;
  lastTerm: number;
}

/** With no entries, it only asks whether the logs match at `prevIndex`. */
export interface Append {
  type: "append";
  term: number;
  prevIndex: number;
  prevTerm: number;
  /** The entries of one message share a term. */
  entriesTerm: number;
  entries: Bundle;
  commitIndex: number;
}

export interface Mismatch {
  type: "mismatch";
  term: number;
  prevIndex: number;
  /** The last entry that could still match, so that the leader skips whole terms. */
  hintIndex: number;
  hintTerm: number;
}

export interface Heartbeat {
  type: "heartbeat";
  term: number;
  commitIndex: number;
  /** How far the recipient's log is known to match. It must not commit past this. */
  matchIndex: number;
  /** Echoed to confirm reads. Null asks for no answer. */
  round: number | null;
}

/** Never waits for the disk, so a slow disk does not look like a dead node. */
export interface Alive {
  type: "alive";
  term: number;
  round: number;
  /** Asks to be sent no more entries for now. */
  full: boolean;
}

/** Votes are only ever granted: silence is a refusal. A pre-vote and its grant carry the asker's present term. */
export type RaftMessage =
  | Candidacy
  | { type: "preVoted" | "voted"; term: number }
  | Append
  | { type: "appended"; term: number; index: number }
  | Mismatch
  | Heartbeat
  | Alive
  | { type: "takeOver"; term: number }
  /** Answers a request from an earlier term. */
  | { type: "outdated"; term: number };
