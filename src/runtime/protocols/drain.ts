import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export interface DrainProtocol {
  /** Answered once nothing more can be handed over, or the time for it is up. */
  drainToStop(nothing: undefined): void;
  /** Fails if no other node could take the clients. */
  setDraining(draining: boolean): void;
}

export const DRAIN: Address<DrainProtocol> = `drain@${acceptorThread(0)}`;
