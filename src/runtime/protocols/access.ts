import type { AccessCommand, AccessRecord, RefusedCaller } from "../../model/access.js";
import type { Address } from "../mailbox.js";

export interface AccessProtocol {
  /** Gives the state, and from then on tells the copy of each change. */
  attach(copy: Address<AccessCopyProtocol>): AccessRecord[];
  /** Mail keeps its order, so by the reply the asker's copy has every change applied so far. */
  sync(nothing: undefined): null;
}

export const ACCESS: Address<AccessProtocol> = "access@state";

/** Bumped among the change stamps before a change is acknowledged. */
export const ACCESS_STAMP = "access";

export interface AccessCopyProtocol {
  applied(entry: { command: AccessCommand; index: number }): void;
  replaced(records: AccessRecord[]): void;
}

export function accessCopyAddress(thread: string): Address<AccessCopyProtocol> {
  return `access-copy@${thread}`;
}

export interface PasswordsProtocol {
  hash(password: string): string;
  /** Without a stored hash it takes as long to say no, so that the time does not tell which users exist. */
  check(attempt: {
    ip: string;
    username: string;
    password: string;
    passwordHash: string | undefined;
  }): boolean;
}

export const PASSWORDS: Address<PasswordsProtocol> = "passwords@state";

export interface RefusalsProtocol {
  list(nothing: undefined): RefusedCaller[];
}

export function refusalsAddress(thread: string): Address<RefusalsProtocol> {
  return `refusals@${thread}`;
}
