import { Connection } from "../client/connection.js";
import type { Lane } from "../client/lane.js";
import { bodyOf, decodeMessage, parseMessage } from "../client/messages.js";
import { SeededData } from "./data.js";
import { LeanTransport } from "./lean-transport.js";
import type { Settings } from "./settings.js";
import { inParallel, retry } from "./waiting.js";
import { cycle, times } from "./workload.js";

type Module = "naming" | "config";

const SUCCESS_TEXT = '"resultCode":200';
const SUCCESS = Buffer.from(SUCCESS_TEXT);
const RECHECK_MS = 100;

/** Sends an encoded request and rejects unless it succeeds. A success is recognised without being parsed. */
export async function call(connection: Connection, request: Buffer): Promise<Buffer> {
  const reply = await connection.exchange(request);
  if (!reply.includes(SUCCESS)) bodyOf(decodeMessage(reply));
  return reply;
}

/** Keeps a quick but empty answer from counting as a read. */
export function requireBytes(reply: Buffer, leastBytes: number): void {
  if (reply.length < leastBytes) throw new Error("a reply was too short to hold what was asked for");
}

/** One generator thread's part of a run. Shards use different names, so they need not know of each other. */
export class Shard {
  readonly data: SeededData;
  readonly timeoutMs: number;
  readonly connectionCount: number;
  readonly laneCount: number;
  /** For every gRPC request. */
  readonly headers: Record<string, string>;
  readonly #connections: Connection[] = [];
  readonly #cleanUps: (() => unknown)[] = [];

  constructor(
    readonly settings: Settings,
    readonly index: number,
    readonly signal: AbortSignal,
    private readonly streamLane = false,
  ) {
    this.data = new SeededData(settings.seed, index);
    this.headers = settings.accessToken ? { accessToken: settings.accessToken } : {};
    this.timeoutMs = settings.timeout * 1000;
    this.connectionCount = this.share(settings.connections);
    this.laneCount = this.share(settings.inFlight || settings.connections);
  }

  /** This shard's part of a total, and at least one. */
  share(total: number): number {
    return Math.max(1, Math.ceil((total - this.index) / this.settings.threads));
  }

  /** As `call`, on the stream lane. `body` is JSON. */
  async callOnLane(lane: Lane, type: string, body: Buffer): Promise<void> {
    const reply = await lane.exchange(type, body, this.headers, this.timeoutMs);
    if (!reply.body.includes(SUCCESS_TEXT)) bodyOf(parseMessage(reply));
  }

  /** Spreads this shard's connections, and those of all shards together, evenly over the nodes. */
  addressOf(connectionIndex: number): string {
    return cycle(this.settings.addresses, this.index + connectionIndex);
  }

  async open(module: Module, address: string): Promise<Connection> {
    const connection = await Connection.open(address, {
      module,
      labels: { AppName: "muster-bench" },
      headers: this.headers,
      timeoutMs: this.timeoutMs,
      idleMs: 0,
      lane: this.streamLane,
      carrier: LeanTransport,
    });
    this.#connections.push(connection);
    if (this.streamLane && !connection.lane) throw new Error(`${address} does not offer the stream lane`);
    return connection;
  }

  async connect(
    module: Module,
    count: number = this.connectionCount,
    address?: string,
  ): Promise<Connection[]> {
    const connections: Connection[] = [];
    await this.each(
      times(count, (index) => index),
      async (index) => {
        connections[index] = await this.open(module, address ?? this.addressOf(index));
      },
    );
    return connections;
  }

  each<Item>(items: Iterable<Item>, step: (item: Item) => Promise<unknown>): Promise<void> {
    return inParallel(items, step, this.signal);
  }

  /** Replication, and on Nacos even a local read, lags behind the acknowledgement of a write. */
  eventually(check: () => Promise<void>): Promise<void> {
    return retry(check, this.timeoutMs, RECHECK_MS, this.signal);
  }

  /** Checks each item against each node, on a connection that took no part in the load. */
  async onEveryNode<Item>(
    module: Module,
    items: Item[],
    check: (connection: Connection, item: Item) => Promise<void>,
  ): Promise<void> {
    for (const address of this.settings.addresses) {
      const connection = await this.open(module, address);
      await this.each(items, (item) => this.eventually(() => check(connection, item)));
      await connection.close();
    }
  }

  /** Runs after the run, however it ended; the last deferred runs first. */
  defer(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  async cleanUp(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) {
      try {
        await cleanUp();
      } catch (error) {
        failures.push(error);
      }
    }
    // Together: one by one, each would have its departure pushed to all the subscribers that are left.
    await Promise.all(this.#connections.splice(0).map((connection) => connection.close()));
    if (failures.length > 0) throw failures[0];
  }
}
