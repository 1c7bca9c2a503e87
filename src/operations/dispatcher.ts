import { getHeapStatistics } from "node:v8";
import { type ErrorCode, ServerError } from "../base/errors.js";
import { type Claim, resourceText } from "../model/access.js";
import { ALLOWS_ALL, type Allows } from "../model/access-grants.js";
import type { NodeStatus } from "../runtime/node-status.js";
import { audit } from "./audit.js";
import type { Caller } from "./caller.js";
import type { Guarded, Operation } from "./operation.js";
import type { Services } from "./services.js";
import { validate } from "./validate.js";

/** Decides what a caller may do. Rejects with "denied" for one that it does not know. */
export type Gate = (caller: Caller, operation: Guarded) => Allows | Promise<Allows>;

/** Counted for each request beside its own bytes, for the objects that it holds while it waits. */
const REQUEST_OVERHEAD_BYTES = 2048;

/** Heartbeats and operators' requests may take what is in flight this far past its limit. */
const SPARED_SHARE = 1.25;

/** With its call in grpc-js, a waiting request takes about a third of this. */
const HEAP_BYTES_PER_REQUEST = 32 * 1024;
const MAX_REQUESTS = getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_REQUEST;
/** Made once, as taking a stack trace would make shedding a request dearer than serving it. */
const OVERLOADED = new ServerError("overloaded", "too many requests are in progress; retry shortly");

function describe({ action, resource }: Claim): string {
  if (resource.kind === "server") return "administer this server";
  return `${action === "write-some" ? "write any of" : action} ${resourceText(resource)}`;
}

/** One that claims nothing still reads, if its result needs filtering. */
function isRead(operation: { filter?: unknown }, claims: readonly Claim[]): boolean {
  return claims.length > 0
    ? claims.every(({ action }) => action !== "write")
    : operation.filter !== undefined;
}

/** The one place where requests are limited, validated, authorized, audited and counted. */
export class Dispatcher {
  /** Finished requests, by operation and then by outcome. */
  readonly counts = new Map<string, Partial<Record<ErrorCode | "ok", number>>>();
  bytesInFlight = 0;
  /** Requests shed before their operation was known. Any of them may have been a heartbeat. */
  shedUnread = 0;
  /** Told how long each request took. */
  timed: (operation: string, durationMs: number) => void = () => {};
  private requestsInFlight = 0;

  constructor(
    private readonly services: Services,
    private readonly status: NodeStatus,
    private readonly gate: Gate,
    readonly maxBytesInFlight: number,
  ) {}

  /** Rejects only with a `ServerError`. It has read `raw` by the time it returns, so a door may let go of that. */
  async run<Input, Output>(
    operation: Operation<Input, Output>,
    raw: unknown,
    caller: Caller,
    requestBytes = 0,
  ): Promise<Output> {
    const { services } = this;
    const { access } = services;
    const bytes = requestBytes + REQUEST_OVERHEAD_BYTES;
    this.bytesInFlight += bytes;
    this.requestsInFlight++;
    const startedMs = performance.now();
    let outcome: ErrorCode | "ok" = "ok";
    let input: Input | undefined;
    let claims: readonly Claim[] | undefined;
    try {
      if (operation.claims === "public") {
        // Probes are never shed. A login is, as it may wait.
        if (operation.vital) this.admit(operation, caller);
        return await operation.handle(validate(operation.input, raw), caller, services, ALLOWS_ALL);
      }
      this.admit(operation, caller);
      input = validate(operation.input, raw);
      // A waiting function keeps its arguments, used or not, for the collector to copy.
      raw = undefined;
      const decided = this.gate(caller, operation);
      let allows = decided instanceof Promise ? await decided : decided;
      claims = operation.claims(input, caller);
      if (!claims.every(allows)) allows = await this.reconsider(caller, operation, claims);
      if (access.onlyReports(operation)) allows = ALLOWS_ALL;
      const { principal } = caller;
      let output = await operation.handle(input, caller, services, allows);
      // A read is as current as its barrier, and so must be the permission that it is served under.
      const mayHaveLost = principal && (principal.revoked || !access.directory.isSynced);
      if (mayHaveLost && isRead(operation, claims) && !access.onlyReports(operation)) {
        allows = await this.reconsider(caller, operation, claims);
        // A list was cut to what the caller could read before.
        if (principal.revoked && claims.some(({ action }) => action === "list"))
          output = await operation.handle(input, caller, services, allows);
      }
      return operation.filter ? operation.filter(output, allows, input) : output;
    } catch (error) {
      const failure = error instanceof ServerError ? error : this.unexpected(operation.name, error);
      outcome = failure.code;
      throw failure;
    } finally {
      this.bytesInFlight -= bytes;
      this.requestsInFlight--;
      this.count(operation.name, outcome);
      this.timed(operation.name, performance.now() - startedMs);
      if (claims && access.settings.audit === "on")
        audit(services, operation.name, claims, input, caller, outcome);
    }
  }

  /** Turns a stranger away before a door spends anything on the request. Returns nothing if it may go on at once. */
  screen(caller: Caller, door: Guarded, requestBytes: number): Promise<unknown> | undefined {
    if (this.services.access.settings.auth !== "on") return undefined;
    if (this.fullness > SPARED_SHARE) {
      this.shedUnread++;
      this.count(door.name, OVERLOADED.code);
      throw OVERLOADED;
    }
    const decided = this.gate(caller, door);
    if (!(decided instanceof Promise)) return undefined;
    const bytes = requestBytes + REQUEST_OVERHEAD_BYTES;
    this.bytesInFlight += bytes;
    this.requestsInFlight++;
    return decided
      .catch((error: ServerError): never => {
        this.count(door.name, error.code);
        throw error;
      })
      .finally(() => {
        this.bytesInFlight -= bytes;
        this.requestsInFlight--;
      });
  }

  /** A handler owns no state that its bug could have damaged, so one request fails and the node goes on. */
  unexpected(operation: string, error: unknown): ServerError {
    this.services.log.error(
      { operation, error: error instanceof Error ? error.stack : String(error) },
      "a request failed unexpectedly",
    );
    return new ServerError("internal", "internal error; the server's log has the details", { cause: error });
  }

  /** Decides again, on the newest permissions that can be had. */
  private async reconsider(caller: Caller, operation: Guarded, claims: readonly Claim[]): Promise<Allows> {
    const { access } = this.services;
    if (caller.principal && !access.onlyReports(operation)) await access.directory.catchUp();
    const allows = await this.gate(caller, operation);
    const refused = claims.find((claim) => !allows(claim));
    if (!refused) return allows;
    return access.refuse(
      caller,
      operation,
      new ServerError("denied", `not permitted to ${describe(refused)}`),
    );
  }

  private get fullness(): number {
    return Math.max(this.bytesInFlight / this.maxBytesInFlight, this.requestsInFlight / MAX_REQUESTS);
  }

  private admit({ whileUnready, vital }: Pick<Operation, "whileUnready" | "vital">, { ip }: Caller): void {
    const { heldBy } = this.status;
    // A draining node takes no new connection, and serves those that it has to the end.
    if (heldBy && heldBy !== "draining" && !whileUnready)
      throw new ServerError("unavailable", `this node is not ready: ${heldBy}`);
    // An operator needs a way in most when there is none for others.
    const isSpared = vital || whileUnready;
    if (this.fullness > (isSpared ? SPARED_SHARE : 1)) throw OVERLOADED;
    if (!isSpared) this.services.limits.countRequest(ip);
  }

  private count(operation: string, outcome: ErrorCode | "ok"): void {
    let outcomes = this.counts.get(operation);
    if (!outcomes) {
      outcomes = {};
      this.counts.set(operation, outcomes);
    }
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  }
}
