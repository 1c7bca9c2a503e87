import type { Failure } from "../base/errors.js";

export type ResourceKind = "naming" | "config";

/** What a permission is granted on. A part that a request does not narrow is `*`. */
export type Resource =
  | { kind: ResourceKind; namespace: string; group: string; name: string }
  /** The server itself: users, namespaces, the cluster. For administrators only. */
  | { kind: "server" };

export interface Claim {
  /**
   * Whoever may read anything of a kind in a namespace may "list" there, and is shown only that.
   * Whoever may write anything of it may "write-some".
   */
  action: "read" | "write" | "list" | "write-some";
  resource: Resource;
}

export const ADMINISTER: Claim = { action: "write", resource: { kind: "server" } };
/** Like `ADMINISTER`, but changes nothing, and so leaves no line in the audit trail. */
export const INSPECT: Claim = { action: "read", resource: { kind: "server" } };

export function listing(kind: ResourceKind, namespace: string): Claim {
  return { action: "list", resource: { kind, namespace, group: "*", name: "*" } };
}

export function resourceText(resource: Resource): string {
  if (resource.kind === "server") return "server";
  return `${resource.namespace}:${resource.group}:${resource.kind}/${resource.name}`;
}

export type AuthMode = "on" | "off" | "report";

export const FIRST_ADMIN = "nacos";
export const ADMIN_ROLE = "ROLE_ADMIN";
/** bcrypt ignores the rest. */
export const MAX_PASSWORD_BYTES = 72;

/** Captures the cost. */
export const BCRYPT_HASH = /^\$2[aby]\$(\d\d)\$[./A-Za-z\d]{53}$/;

export interface User {
  readonly name: string;
  readonly passwordHash: string;
  /** The index of the entry that last ended this user's tokens. Each token carries it. */
  readonly version: number;
  readonly roles: readonly string[];
}

export interface Permission {
  readonly role: string;
  /** As it was given: `namespace:group:kind/name`, with `*` for any text. */
  readonly resource: string;
  readonly action: "r" | "w" | "rw";
}

export interface SigningKey {
  readonly id: string;
  /** In base64. */
  readonly secret: string;
  /** Set once another key signs in its place. */
  readonly acceptedUntilMs?: number;
}

export type AccessCommand =
  /** Refused once there is a key, so that a node which has lost its data cannot bring a new administrator. */
  | { type: "found"; key: SigningKey; passwordHash: string }
  | { type: "create-user" | "set-password"; username: string; passwordHash: string }
  | { type: "delete-user"; username: string }
  | { type: "add-role"; role: string; username: string }
  /** Without a user: from everybody, and its permissions with it. */
  | { type: "remove-role"; role: string; username?: string | undefined }
  | ({ type: "add-permission" | "remove-permission" } & Permission)
  /** With no time of overlap, every token and every connection that used one ends. */
  | { type: "rotate-key"; key: SigningKey; nowMs: number; overlapMs: number };

export type AccessResult = Failure | null;

export type AccessRecord = { user: User } | { permission: Permission } | { key: SigningKey };

export interface RefusedCaller {
  ip: string;
  /** Empty for a caller that did not log in. */
  user: string;
  app: string;
  operation: string;
  /** Of the latest refusal. */
  reason: string;
  count: number;
  lastAtMs: number;
}
