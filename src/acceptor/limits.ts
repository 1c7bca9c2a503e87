import type { Server, Socket } from "node:net";
import { getHeapStatistics } from "node:v8";
import type { Log } from "../base/log.js";
import { callerIp } from "../operations/caller.js";
import { descriptorLimit } from "../runtime/descriptor-limit.js";
import { TrustedProxies } from "./http/access-proxies.js";
import { descriptorOf } from "./shared-listener.js";

export interface ConnectionLimitSettings {
  maxConnections: number | undefined;
  maxConnectionsPerAddress: number;
  trustedProxies: readonly string[];
}

/** An idle SDK connection takes about half of this on the heap. */
const HEAP_BYTES_PER_CONNECTION = 32 * 1024;
const WARNING_PERIOD_MS = 10_000;

/** Left for the log, snapshots, peers and 256 health checks: a node that cannot open its next log file stops. */
const SPARE_DESCRIPTORS = 512;

/** Descriptors are handed out lowest first, so a socket's number says how many all threads use together. */
function descriptorCeiling(): number {
  const most = descriptorLimit();
  return Math.max(most - SPARE_DESCRIPTORS, most / 2);
}

/** Bounds the sockets of one acceptor, from the moment that they are accepted. */
export class ConnectionLimits {
  refused = 0;
  private open = 0;
  private readonly byAddress = new Map<string, number>();
  private readonly limit: number;
  private readonly proxies: TrustedProxies;
  private readonly descriptorCeiling = descriptorCeiling();
  private quietUntilMs = 0;

  constructor(
    private readonly settings: ConnectionLimitSettings,
    private readonly log: Log,
  ) {
    this.limit = settings.maxConnections ?? getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_CONNECTION;
    this.proxies = new TrustedProxies(settings.trustedProxies);
  }

  /** A socket past a limit is closed before the listener's own protocol has seen it. */
  guard(listener: Server): void {
    const handlers = listener.listeners("connection") as ((socket: Socket) => void)[];
    listener.removeAllListeners("connection").on("connection", (socket) => {
      if (this.admit(socket)) for (const handler of handlers) handler.call(listener, socket);
      else socket.destroy();
    });
  }

  private admit(socket: Socket): boolean {
    const ip = callerIp(socket);
    const fromThere = this.byAddress.get(ip) ?? 0;
    if ((descriptorOf(socket) ?? 0) >= this.descriptorCeiling) return this.refuse(ip, "ulimit -n");
    if (this.open >= this.limit) return this.refuse(ip, "--max-connections");
    if (fromThere >= this.settings.maxConnectionsPerAddress && !this.proxies.includes(ip))
      return this.refuse(ip, "--max-connections-per-address");
    this.open++;
    this.byAddress.set(ip, fromThere + 1);
    socket.once("close", () => {
      this.open--;
      const left = (this.byAddress.get(ip) as number) - 1;
      if (left > 0) this.byAddress.set(ip, left);
      else this.byAddress.delete(ip);
    });
    return true;
  }

  private refuse(ip: string, limit: string): false {
    this.refused++;
    if (performance.now() >= this.quietUntilMs) {
      this.quietUntilMs = performance.now() + WARNING_PERIOD_MS;
      this.log.warn({ ip, limit }, "refused a connection past a limit");
    }
    return false;
  }
}
