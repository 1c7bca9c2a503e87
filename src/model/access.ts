/** What a permission is granted on. A part that a request does not narrow is `*`. */
export type Resource =
  | { kind: "naming" | "config"; namespace: string; group: string; name: string }
  /** The server itself: users, namespaces, the cluster. For administrators only. */
  | { kind: "server" };

export interface Claim {
  action: "read" | "write";
  resource: Resource;
}

export const ADMINISTER: Claim = { action: "write", resource: { kind: "server" } };
