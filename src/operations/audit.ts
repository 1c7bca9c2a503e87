import type { Log, LogFields } from "../base/log.js";
import { type Claim, resourceText } from "../model/access.js";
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
  "maxAgeMs",
  "maxBytes",
  "maxBytesPerConfig",
];
const RESOURCES_PER_LINE = 100;

/** Logs who asked for a change, from where, and how it ended. */
export function audit(
  log: Log,
  operation: string,
  claims: readonly Claim[],
  input: unknown,
  { ip, principal }: Caller,
  outcome: string,
): void {
  if (ROUTINE.has(operation)) return;
  const written = claims
    .filter(({ action }) => action === "write")
    .map(({ resource }) => resourceText(resource));
  if (written.length === 0 && operation !== "user.set-password") return;
  const fields: LogFields = { operation, outcome, user: principal?.name ?? "", ip };
  const given = (input ?? {}) as LogFields & { instance?: { ip: string; port: number } };
  for (const name of DETAILS) fields[name] = given[name];
  fields.instance = given.instance && `${given.instance.ip}:${given.instance.port}`;
  do log.info({ ...fields, on: written.splice(0, RESOURCES_PER_LINE).join(" ") }, "audit");
  while (written.length > 0);
}
