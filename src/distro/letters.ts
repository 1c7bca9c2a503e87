import type { Owner } from "../model/client.js";
import type { Phase } from "../model/peer-view.js";
import type { Changes } from "./changes.js";
import type { Watched } from "./watched.js";

/* What nodes say to each other. Add fields to these; never change the meaning of one. */

/** The sequences of all the publications in a bucket, or of those that the receiver lacks. */
export type Manifest = [bucket: number, sequences: number[]];

/** News of one owner's clients, from the owner or from a node that has a copy. */
export interface Part {
  owner: Owner;
  /** All of the part is as things stood at this sequence of the owner's. */
  sequence: number;
  /** Since the sender last had word of the owner. */
  silentMs: number;
  changes: Changes;
  /** Given when no change remains unsent, so that the receiver should now match it. */
  digest: number | undefined;
  manifests: Manifest[];
}

export type Verdict =
  /** The receiver has had later news by another way, and took none of this. */
  | { type: "stale" }
  | { type: "taken" }
  | { type: "differs"; digests: number[] }
  | { type: "lacks"; missing: Manifest[] };

/** A copy that the sender has. */
export interface Offer {
  owner: Owner;
  sequence: number;
  whole: boolean;
  /** The sender hears the owner itself, and so can relay. */
  direct: boolean;
}

export interface Letter {
  epoch: string;
  phase: Phase;
  /** The sender has been in the cluster long enough that an owner unknown to it is past its grace. */
  informed: boolean;
  clockMs: number;
  offers: Offer[];
  /** The epochs of the receiver's offers that the sender takes up. */
  wants: string[];
  /** Left out if the receiver has it already. */
  watched: Watched | undefined;
  parts: Part[];
}

/** A verdict for each part. */
export type Receipt = Verdict[];
