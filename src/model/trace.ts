import type { Resource } from "./access.js";
import type { ClientKind, RemovalReason } from "./client.js";
import type { ConfigName } from "./config.js";
import type { InstanceAddress } from "./instance.js";
import type { NodeId } from "./member.js";
import type { ServiceName } from "./service.js";

export type DisconnectReason =
  | "disconnected"
  /** It sent nothing for a while and did not answer a probe. */
  | "silent"
  /** Its user lost a password, a role or a permission. */
  | "access-changed"
  /** It stopped reading its pushes. */
  | "not-reading"
  | "protocol-error"
  /** We asked it to connect to another node. */
  | "moved"
  | "server-stopping"
  /** An administrator closed it, and left its instances their grace or had them removed. */
  | "reset"
  | "evicted";

/** Whether this node decided it, heard it from the owner, or applied it from the log. */
export type Source = "here" | "peer" | "log";

/** "recovered" is a start after a run that did not stop cleanly. */
export type NodeChange = "started" | "recovered" | "stopped" | "peer-lost" | "peer-back";

/** Who sent a request, as the node that took it saw them. `user` is empty without a login. */
export interface Requester {
  user: string;
  ip: string;
}

interface InstanceFacts extends InstanceAddress {
  service: ServiceName;
  clientId: string;
  /** On the node that served the heartbeat request which caused this, whichever node it was sent to. */
  caller: Requester | undefined;
  kind: ClientKind;
  /** The node that has its connection or its beats. Empty for a persistent instance. */
  owner: NodeId;
  source: Source;
}

interface Removal {
  reason: RemovalReason;
  /** When it was last registered, by its owner's clock. The same on every node. */
  registeredAtMs: number;
  /** It was removed without its owner's word, as the owner was out of reach or had restarted. */
  ownerVanished: boolean;
  /** Another registration still has the address. */
  stillListed: boolean;
}

/** The history stores these as they are: add fields and types, and change the meaning of none. */
export type TraceFacts =
  | { type: "connect"; clientId: string; ip: string; clientVersion: string; module: string; app: string }
  | { type: "disconnect"; clientId: string; reason: DisconnectReason }
  | ({ type: "register" } & InstanceFacts)
  | ({ type: "deregister" } & Removal & InstanceFacts)
  | ({ type: "health"; healthy: boolean } & InstanceFacts)
  | { type: "subscribe" | "unsubscribe"; service: ServiceName; clientId: string }
  | { type: "push-failed"; service: ServiceName; clientId: string; attempts: number }
  /** Every node reports a change as it applies it, and may do so again when it replays its log at start. */
  | {
      type: "config";
      config: ConfigName;
      change: "created" | "updated" | "removed";
      /** The name of the gray version that changed, if it was not the main one. */
      gray: string | undefined;
      md5: string;
      user: string;
      ip: string;
    }
  | { type: "node"; change: NodeChange; peer?: string; peerId?: NodeId }
  | {
      type: "audit";
      operation: string;
      outcome: string;
      user: string;
      ip: string;
      resources: Resource[];
      details: Record<string, string | number | boolean>;
    }
  /** The consumer fell behind, and this many events or log lines were left out. */
  | { type: "dropped"; count: number };

export type TraceEvent = TraceFacts & { atMs: number };

export interface Trace {
  /** Whether anyone listens, or the history is kept. Check it first on a hot path, to build no event in vain. */
  readonly enabled: boolean;
  emit(facts: TraceFacts): void;
}
