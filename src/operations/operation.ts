import assert from "node:assert";
import type { z } from "zod";
import type { Claim } from "../model/access.js";
import type { Allows } from "../model/access-grants.js";
import type { Caller } from "./caller.js";
import type { Services } from "./services.js";

/** What the gate needs to know of an operation. */
export interface Guarded {
  /** Names it in metrics and logs. */
  name: string;
  /** Needs a login even on a node that otherwise serves everybody. */
  alwaysGuarded?: true;
}

/** Something that a caller can ask for. gRPC and HTTP only translate to and from these. */
export interface Operation<Input = unknown, Output = unknown> extends Guarded {
  input: z.ZodType<Input>;
  /** Everything that it reads or writes. "public" is served to anyone, even by a node that is not ready. */
  claims: "public" | ((input: Input, caller: Caller) => Claim[]);
  /** Served by a node that is not ready too, though only to callers that its claims allow. */
  whileUnready?: true;
  /** Keeps clients alive, so it is shed last, and is outside the limit on the request rate. */
  vital?: true;
  /** `allows` is for a list that is counted or cut into pages, which must be filtered first. */
  handle(input: Input, caller: Caller, services: Services, allows: Allows): Output | Promise<Output>;
  /** Takes out of a result what the caller may not read. */
  filter?(output: Output, allows: Allows, input: Input): Output;
}

export function operation<Input, Output>(definition: Operation<Input, Output>): Operation<Input, Output> {
  const { name, claims } = definition;
  assert(claims === "public" || typeof claims === "function", `${name} declares no permission`);
  return definition;
}
