import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../wire/json-body.js";
import { Connection, type ConnectionOptions, type Push } from "./connection.js";
import { ClientError, DENIED, isOutage, NOT_SET_UP, UNAVAILABLE } from "./errors.js";
import type { Login } from "./login.js";
import type { Warn } from "./options.js";
import type { Servers } from "./servers.js";
import { abortable, backOffMs } from "./waiting.js";

export interface LinkSettings {
  servers: Servers;
  login: Login | undefined;
  connection: ConnectionOptions;
  timeoutMs: number;
  /** Aborts when the client closes. */
  closing: AbortSignal;
  warn: Warn;
}

export interface Errand {
  signal?: AbortSignal | undefined;
  /** On the clock of `performance.now`. Defaults to the client's timeout from now. */
  deadlineMs?: number;
  /** A second copy could undo somebody's later write, so it is resent only if it surely had no effect. */
  once?: boolean;
  /** The caller has something to fall back on, so it does not wait out an outage that is already known. */
  impatient?: boolean;
}

interface LinkEvents {
  /** A new connection is in use. The server knows nothing of what the last one did, if there was one. */
  connect: [isFirst: boolean];
  push: [push: Push];
}

const LONGEST_PAUSE_MS = 3000;
/** A connection that ends sooner counts as a failed attempt, or a server that drops all would be hammered. */
const SETTLED_MS = 1000;
/** The most that a replaced connection is kept for, while its successor redoes its work. */
const HANDOVER_MS = 10_000;

/** A connection that outlives servers: it opens on first use, and moves on when its node fails or asks it to. */
export class Link extends EventEmitter<LinkEvents> {
  connection: Connection | undefined;
  /** Resolve once all that the last connection held has been redone on this one. */
  readonly handovers: (() => Promise<void>)[] = [];

  /** Why the last round of all the servers failed, until one answers. */
  #outage: Error | undefined;
  #seeking: Promise<void> | undefined;
  #failures = 0;
  readonly #open = new Set<Connection>();
  readonly #waiting = new Set<() => void>();

  constructor(readonly settings: LinkSettings) {
    super();
  }

  deadline(): number {
    return performance.now() + this.settings.timeoutMs;
  }

  /** Returns the reply's body, trying again and elsewhere for as long as that is safe and there is time. */
  async request<Body = JsonObject>(type: string, body: object, errand: Errand = {}): Promise<Body> {
    const { signal, deadlineMs = this.deadline() } = errand;
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted();
      const connection = await abortable(this.#connected(deadlineMs, errand.impatient), signal);
      try {
        return await abortable(this.#send<Body>(connection, type, body, deadlineMs), signal);
      } catch (error) {
        if (!isOutage(error) || (errand.once && ["closed", "timeout"].includes(error.code))) throw error;
        if (error.errorCode === NOT_SET_UP) void connection.close();
        else if (error.code === "error-response" && error.errorCode === UNAVAILABLE) this.#leave(connection);
        const pauseMs = backOffMs(failures, LONGEST_PAUSE_MS);
        if (performance.now() + pauseMs >= deadlineMs) throw error;
        await abortable(this.#pause(pauseMs), signal);
      }
    }
  }

  /** Call once `closing` has aborted. */
  async close(): Promise<void> {
    this.#wake();
    await this.#seeking;
    await Promise.all([...this.#open].map((connection) => connection.close()));
  }

  async #send<Body>(connection: Connection, type: string, body: object, deadlineMs: number): Promise<Body> {
    const { login } = this.settings;
    for (let isFirst = true; ; isFirst = false) {
      const accessToken = await login?.token(connection.address);
      const timeoutMs = Math.max(1, Math.ceil(deadlineMs - performance.now()));
      try {
        const headers = accessToken ? { accessToken } : undefined;
        return await connection.request<Body>(type, body, { headers, timeoutMs });
      } catch (error) {
        const denied = error instanceof ClientError && error.errorCode === DENIED;
        if (!(denied && isFirst && accessToken && login?.doubt(accessToken))) throw error;
      }
    }
  }

  async #connected(deadlineMs: number, impatient = false): Promise<Connection> {
    for (;;) {
      this.settings.closing.throwIfAborted();
      if (this.connection?.isOpen) return this.connection;
      this.#seek();
      const leftMs = deadlineMs - performance.now();
      if (leftMs <= 0 || (impatient && this.#outage)) {
        const reason = this.#outage?.message ?? "none has answered yet";
        throw new ClientError("unreachable", `no server is available: ${reason}`, { cause: this.#outage });
      }
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          this.#waiting.delete(wake);
          resolve();
        };
        const timer = setTimeout(wake, leftMs);
        this.#waiting.add(wake);
      });
    }
  }

  #wake(): void {
    for (const wake of this.#waiting) wake();
  }

  #pause(pauseMs: number): Promise<void> {
    return sleep(pauseMs, undefined, { signal: this.settings.closing }).catch(() => {});
  }

  /** Moves to another node if there is one, keeping this connection until the next has taken over. */
  #leave(connection: Connection, wanted?: string): void {
    if (connection === this.connection && this.settings.servers.size > 1) this.#seek(wanted);
  }

  #seek(wanted?: string): void {
    if (this.#seeking || this.settings.closing.aborted) return;
    this.#seeking = this.#seekUntilFound(wanted).then(() => {
      this.#seeking = undefined;
      if (!this.connection?.isOpen) this.#seek();
    });
  }

  async #seekUntilFound(wanted: string | undefined): Promise<void> {
    const { closing, warn } = this.settings;
    while (!closing.aborted) {
      if (this.#failures > 0) await this.#pause(backOffMs(this.#failures, LONGEST_PAUSE_MS));
      this.#failures++;
      try {
        return this.#adopt(await this.#openAny(wanted));
      } catch (error) {
        if (closing.aborted || this.connection?.isOpen) return;
        if (!this.#outage) warn("no server is available", error);
        this.#outage = error as Error;
        this.#wake();
      }
    }
  }

  async #openAny(wanted: string | undefined): Promise<Connection> {
    const { servers, connection, closing } = this.settings;
    let failure: unknown;
    for (const address of await servers.inTurn(wanted, this.connection?.address)) {
      try {
        return await Connection.open(address, { ...connection, signal: closing });
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  #adopt(connection: Connection): void {
    const replaced = this.connection;
    this.connection = connection;
    this.#outage = undefined;
    this.#open.add(connection);
    const settled = setTimeout(() => {
      if (connection === this.connection) this.#failures = 0;
    }, SETTLED_MS);
    connection.on("push", (push) => connection === this.connection && this.emit("push", push));
    // Even with one address: behind it may be a load balancer, and a draining node.
    connection.on("reset", (wanted) => connection === this.connection && this.#seek(wanted));
    void connection.closed.then(() => {
      clearTimeout(settled);
      this.#open.delete(connection);
      if (connection === this.connection) this.#seek();
    });
    this.emit("connect", !replaced);
    this.#wake();
    if (replaced?.isOpen) void this.#retire(replaced);
  }

  /** Closing removes a connection's instances at once, so it waits until they are registered anew. */
  async #retire(replaced: Connection): Promise<void> {
    const redone = Promise.all(this.handovers.map((handover) => handover()));
    await Promise.race([redone, sleep(HANDOVER_MS, undefined, { ref: false })]);
    // Time for its last answers, and for the new node to tell the old one of the instances.
    await this.#pause(SETTLED_MS);
    await replaced.close();
  }
}
