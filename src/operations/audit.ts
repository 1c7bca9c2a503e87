import type { LogFields } from "../base/log.js";
import { type Claim, resourceText } from "../model/access.js";
import type { Surroundings } from "../runtime/surroundings.js";
import type { Caller } from "./caller.js";

/** What running applications do all day. Trace events tell of instances that come and go. */
const ROUTINE = new Set([
  "instance.register",
  "instance.register-batch",
  "instance.deregister",
  "instance.register-heartbeat",
  "instance.deregister-heartbeat",
  "instance.beat",
  "lock.acquire",
  "lock.release",
]);

/** The only fields of an input that are copied, so that no password or content can be. */
const DETAILS = [
  "id",
  "username",
  "role",
  "resource",
  "action",
  "revoke",
  "gray",
  "address",
  "node",
  "draining",
  "allowed",
  "healthChecks",
  "expireInstances",
  "level",
  "forSeconds",
  "clientId",
  "unlist",
  "maxAgeMs",
  "maxBytes",
  "maxBytesPerConfig",
];
const RESOURCES_PER_LINE = 100;

/** Tells the log and the history who asked for a change, from where, and how it ended. */
export function audit(
  { log, trace }: Pick<Surroundings, "log" | "trace">,
  operation: string,
  claims: readonly Claim[],
  input: unknown,
  { ip, principal }: Caller,
  outcome: string,
): void {
  if (ROUTINE.has(operation)) return;
  // One that is admitted has its line when it says what it writes.
  const isChange = ({ action }: Claim): boolean =>
    action === "write" || (action === "write-some" && outcome === "denied");
  const written = claims.filter(isChange).map(({ resource }) => resource);
  if (written.length === 0 && operation !== "user.set-password") return;
  const asked = { operation, outcome, user: principal?.name ?? "", ip };
  const given = (input ?? {}) as LogFields & { instance?: { ip: string; port: number } };
  const details: Record<string, string | number | boolean> = {};
  for (const name of DETAILS) if (given[name] !== undefined) details[name] = given[name];
  const instance = given.instance ?? (given.ip !== undefined && given.port !== undefined ? given : undefined);
  if (instance) details.instance = `${instance.ip}:${instance.port}`;
  do {
    const resources = written.splice(0, RESOURCES_PER_LINE);
    log.info({ ...asked, ...details, on: resources.map(resourceText).join(" ") }, "audit");
    trace.emit({ type: "audit", ...asked, resources, details });
  } while (written.length > 0);
}
