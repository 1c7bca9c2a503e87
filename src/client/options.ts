import type { SecureContextOptions } from "node:tls";

/** `true` trusts the authorities that Node.js trusts. */
export type TlsOptions = true | SecureContextOptions;

export interface ClientOptions {
  /** Each node's HTTP port, as `host:port`: a list, or one text with commas. */
  servers?: string | string[];
  /** In place of `servers`: a URL that answers with one `host:port` a line. */
  addressServer?: string;
  namespace?: string;
  /** For calls that name none. */
  group?: string;
  username?: string;
  password?: string;
  /** For gRPC and for the login. */
  tls?: TlsOptions;
  /** Where the login is served. */
  contextPath?: string;
  /** Shown to operators beside this client's connections. */
  appName?: string;
  /** `false` keeps to the stock protocol, even with a server that offers the stream lane. */
  lane?: boolean;
  /** How long a call may take, with its retries. */
  timeoutMs?: number;
  /** Where lists and configs are kept for a start without servers. `false` uses no disk at all. */
  cacheDir?: string | false;
  /** Keeps the last list of a service when a server says that it has no instances. */
  protectFromEmpty?: boolean;
  /** Also asks for each subscribed list this often. 0 relies on pushes. */
  pollMs?: number;
  /** How often every config is listened to afresh, which repairs a lost notice. */
  relistenMs?: number;
  /** How often the failover files and the address server are read. */
  refreshMs?: number;
  /** Told of trouble that no call reports. Defaults to `process.emitWarning`. */
  onWarning?(warning: Error): void;
}

export interface CallOptions {
  group?: string;
  /** Stops the waiting. It does not undo a write. */
  signal?: AbortSignal;
}

/** Ends a subscription or a listen. */
export interface Watcher {
  close(): void;
}

export type Warn = (what: string, cause?: unknown) => void;
