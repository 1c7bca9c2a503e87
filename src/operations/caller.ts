import { ServerError } from "../base/errors.js";
import { unmapped } from "../base/ip.js";
import type { DisconnectReason, Requester } from "../model/trace.js";
import type { Push } from "../wire/push.js";
import type { Principal } from "./access-directory.js";

/** An SDK's connection, once it has set up. */
export interface Connection {
  readonly id: string;
  /** The address that the client says it has. `Caller.ip` is the one that can be trusted. */
  readonly reportedIp: string;
  readonly clientVersion: string;
  readonly labels: ReadonlyMap<string, string>;
  readonly takesDeltas: boolean;
  /** Check it in the same turn as leaving anything behind for this connection: after closing, nobody cleans up. */
  readonly open: boolean;
  /** Calls back once: with true on a good ack, with false on a bad one, a timeout or a close. */
  push(push: Push, ackTimeoutMs: number, settled: (acked: boolean) => void): void;
  close(reason: DisconnectReason): void;
}

export type ConnectionClosed = (connection: Connection, reason: DisconnectReason) => void;

/** Who is asking, whichever door they came through. */
export interface Caller {
  readonly ip: string;
  /** The Payload's headers, or the HTTP request's. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly connection?: Connection | undefined;
  /** Stands for the TCP connection, whichever the door. */
  readonly line?: object;
  /** Set by the gate once the caller has logged in. */
  principal?: Principal;
  /** From an HTTP request's query or form, where some clients put their credentials. */
  parameter?(name: string): string | undefined;
}

export function openConnection({ connection }: Caller): Connection {
  if (!connection?.open) throw new ServerError("unavailable", "the connection has closed");
  return connection;
}

export function requesterOf({ principal, ip }: Caller): Requester {
  return { user: principal?.name ?? "", ip };
}

export function callerIp({ remoteAddress = "" }: { remoteAddress?: string | undefined }): string {
  return unmapped(remoteAddress);
}

const LABEL_CHARACTERS = 100;

/** What a client says of itself, cut to a length that is safe to keep and to show. */
export function shortLabel(text = ""): string {
  return text.slice(0, LABEL_CHARACTERS);
}
