import { setMaxListeners } from "node:events";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { canonicalNamespace } from "../model/namespace.js";
import { DEFAULT_GROUP } from "../model/service.js";
import { Configs } from "./configs.js";
import type { Context } from "./context.js";
import { ClientError } from "./errors.js";
import { Link } from "./link.js";
import { fileName, LocalFiles, shortHash } from "./local-files.js";
import { Login } from "./login.js";
import { Naming } from "./naming.js";
import type { ClientOptions, Warn } from "./options.js";
import { Servers } from "./servers.js";
import { repeat } from "./waiting.js";

const DEFAULT_TIMES = { timeoutMs: 5000, pollMs: 0, relistenMs: 180_000, refreshMs: 5000 };
/** Past this, a timer of Node.js fires at once. */
const LONGEST_MS = 2 ** 31 - 1;
/** Leaves a call time to try another server after one that says nothing. */
const OPENING_SHARE = 0.4;

function timesIn(options: ClientOptions): typeof DEFAULT_TIMES {
  const times = { ...DEFAULT_TIMES };
  for (const name of Object.keys(times) as (keyof typeof times)[]) {
    const value = options[name] ?? times[name];
    const least = name === "pollMs" ? 0 : 1;
    if (!Number.isInteger(value) || value < least || value > LONGEST_MS) {
      throw new TypeError(`${name} must be a whole number from ${least} to ${LONGEST_MS}`);
    }
    times[name] = value;
  }
  return times;
}

/** At once, as on connecting a bad key would pass for an outage. */
function checkTls(tls: ClientOptions["tls"]): void {
  try {
    if (typeof tls === "object") createSecureContext(tls);
  } catch (cause) {
    throw new TypeError(`tls needs the text of a certificate and its key: ${(cause as Error).message}`, {
      cause,
    });
  }
}

function warner({ onWarning = (warning): void => process.emitWarning(warning) }: ClientOptions): Warn {
  return (what, cause) => {
    const reason = cause instanceof Error ? cause.message : cause;
    const warning = new Error(reason === undefined ? what : `${what}: ${String(reason)}`, { cause });
    warning.name = "MusterWarning";
    // In a task of its own, so that a handler which throws cannot stop a retry loop.
    queueMicrotask(() => onWarning(warning));
  };
}

/** A client of one namespace on one Nacos-compatible cluster. It connects on first use, and stays until closed. */
export class MusterClient {
  readonly naming: Naming;
  readonly config: Configs;
  /** Holds the cache and the `failover` directory. Undefined if the disk is not used. */
  readonly directory: string | undefined;

  readonly #closing = new AbortController();
  readonly #links: Link[] = [];
  readonly #files: LocalFiles;

  constructor(options: ClientOptions) {
    const { username, password, tls, contextPath, appName, cacheDir, lane = true } = options;
    if ((username === undefined) !== (password === undefined)) {
      throw new TypeError("give both username and password, or neither");
    }
    const { timeoutMs, ...times } = timesIn(options);
    const namespace = canonicalNamespace(options.namespace ?? "");
    const warn = warner(options);
    const closing = this.#closing.signal;
    setMaxListeners(0, closing);
    const servers = new Servers(options, timeoutMs, closing);
    checkTls(tls);
    const login =
      username === undefined || password === undefined
        ? undefined
        : new Login({ username, password, tls, contextPath, timeoutMs, signal: closing });
    if (cacheDir !== false) {
      const root = cacheDir || join(homedir(), ".muster", "client", shortHash(servers.name));
      this.directory = resolve(root, fileName(namespace));
    }
    this.#files = new LocalFiles(this.directory, closing, warn);

    const contextFor = (module: "naming" | "config"): Context => {
      const labels = appName ? { AppName: appName } : undefined;
      const connection = { module, tls, lane, labels, timeoutMs: Math.ceil(timeoutMs * OPENING_SHARE) };
      const link = new Link({ servers, login, connection, timeoutMs, closing, warn });
      this.#links.push(link);
      const { group = DEFAULT_GROUP, protectFromEmpty = false } = options;
      return { link, files: this.#files, namespace, group, protectFromEmpty, ...times };
    };
    this.naming = new Naming(contextFor("naming"));
    this.config = new Configs(contextFor("config"));
    if (options.addressServer) this.#followAddressServer(servers, times.refreshMs, warn);
  }

  /** Removes this client's instances, ends its listening and finishes writing its cache. Calls under way fail. */
  async close(): Promise<void> {
    this.#closing.abort(new ClientError("client-closed", "the client has been closed"));
    await Promise.all(this.#links.map((link) => link.close()));
    await this.#files.flushed();
  }

  #followAddressServer(servers: Servers, refreshMs: number, warn: Warn): void {
    let isFailing = false;
    repeat(refreshMs, this.#closing.signal, async () => {
      try {
        await servers.refresh();
        isFailing = false;
      } catch (error) {
        if (!isFailing) warn("kept the last list of servers", error);
        isFailing = true;
      }
    });
  }
}
