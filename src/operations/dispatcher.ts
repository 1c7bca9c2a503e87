import { type ErrorCode, ServerError } from "../base/errors.js";
import type { Claim } from "../model/access.js";
import type { NodeStatus } from "../runtime/node-status.js";
import type { Caller } from "./caller.js";
import type { Allows, Operation } from "./operation.js";
import type { Services } from "./services.js";
import { validate } from "./validate.js";

/** Decides what a caller may do. Throws "denied" for one that it does not know. */
export type Gate = (caller: Caller) => Allows | Promise<Allows>;

const allowsAll: Allows = () => true;
export const OPEN_GATE: Gate = () => allowsAll;

/** Counted for each request beside its own bytes, for the objects that it holds while it waits. */
const REQUEST_OVERHEAD_BYTES = 2048;

function describe({ action, resource }: Claim): string {
  if (resource.kind === "server") return "administer this server";
  return `${action} ${resource.namespace}:${resource.group}:${resource.kind}/${resource.name}`;
}

/** The one place where requests are limited, validated, authorized and counted. */
export class Dispatcher {
  /** Finished requests, by operation and then by outcome. */
  readonly counts = new Map<string, Partial<Record<ErrorCode | "ok", number>>>();
  bytesInFlight = 0;

  constructor(
    private readonly services: Services,
    private readonly status: NodeStatus,
    private readonly gate: Gate,
    private readonly maxBytesInFlight: number,
  ) {}

  /** Rejects only with a `ServerError`. */
  async run<Input, Output>(
    operation: Operation<Input, Output>,
    raw: unknown,
    caller: Caller,
    requestBytes = 0,
  ): Promise<Output> {
    const bytes = requestBytes + REQUEST_OVERHEAD_BYTES;
    this.bytesInFlight += bytes;
    let outcome: ErrorCode | "ok" = "ok";
    try {
      const { claims } = operation;
      if (claims !== "public") this.admit(operation.whileUnready);
      const input = validate(operation.input, raw);
      let allows = allowsAll;
      if (claims !== "public") {
        const decided = this.gate(caller);
        allows = decided instanceof Promise ? await decided : decided;
        const refused = claims(input).find((claim) => !allows(claim));
        if (refused) throw new ServerError("denied", `not permitted to ${describe(refused)}`);
      }
      const output = await operation.handle(input, caller, this.services);
      return operation.filter ? operation.filter(output, allows, input) : output;
    } catch (error) {
      const failure = error instanceof ServerError ? error : this.unexpected(operation.name, error);
      outcome = failure.code;
      throw failure;
    } finally {
      this.bytesInFlight -= bytes;
      this.count(operation.name, outcome);
    }
  }

  /** A handler owns no state that its bug could have damaged, so one request fails and the node goes on. */
  unexpected(operation: string, error: unknown): ServerError {
    this.services.log.error(
      { operation, error: error instanceof Error ? error.stack : String(error) },
      "a request failed unexpectedly",
    );
    return new ServerError("internal", "internal error; the server's log has the details", { cause: error });
  }

  private admit(whileUnready = false): void {
    const { heldBy } = this.status;
    // A draining node takes no new connection, and serves those that it has to the end.
    if (heldBy && heldBy !== "draining" && !whileUnready)
      throw new ServerError("unavailable", `this node is not ready: ${heldBy}`);
    if (this.bytesInFlight > this.maxBytesInFlight) {
      throw new ServerError("overloaded", "too many requests are in progress; retry shortly");
    }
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
