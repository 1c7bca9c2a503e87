import { LRUCache } from "lru-cache";
import type { RefusedCaller } from "../model/access.js";
import { refusalsAddress } from "../runtime/protocols/access.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Caller, shortLabel } from "./caller.js";

const REMEMBERED_CALLERS = 10_000;

export function refusalKey({
  ip,
  operation,
  user,
}: Pick<RefusedCaller, "ip" | "operation" | "user">): string {
  return `${ip} ${operation} ${user}`;
}

/** Who this acceptor has refused, or in report mode would have. Each is logged once, and counted from then on. */
export class Refusals {
  readonly counts = { login: 0, request: 0, reported: 0 };
  /** By size, as `max` would set aside room for all of them at start-up. */
  private readonly callers = new LRUCache<string, RefusedCaller>({
    maxSize: REMEMBERED_CALLERS,
    sizeCalculation: (): number => 1,
  });

  constructor(
    private readonly world: Surroundings,
    thread: string,
  ) {
    world.office.host(refusalsAddress(thread), {
      list: (_nothing, reply) => reply.ok([...this.callers.values()]),
    });
  }

  note(caller: Caller, operation: string, reason: string, enforced: boolean): void {
    const { ip, headers, connection, principal } = caller;
    this.counts[enforced ? (operation === "user.login" ? "login" : "request") : "reported"]++;
    const user = principal?.name ?? "";
    const key = refusalKey({ ip, operation, user });
    const count = (this.callers.get(key)?.count ?? 0) + 1;
    const label = connection?.labels.get("AppName") ?? headers["user-agent"] ?? "";
    const facts = { ip, user, app: shortLabel(String(label)), operation, reason };
    this.callers.set(key, { ...facts, count, lastAtMs: this.world.clock.wallMs() });
    if (count === 1) this.world.log.warn(facts, enforced ? "refused a caller" : "would refuse a caller");
  }
}
