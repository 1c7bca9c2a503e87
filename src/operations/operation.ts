import type { z } from "zod";
import type { Claim } from "../model/access.js";
import type { Caller } from "./caller.js";
import type { Services } from "./services.js";

export type Allows = (claim: Claim) => boolean;

/** Something that a caller can ask for. gRPC and HTTP only translate to and from these. */
export interface Operation<Input = unknown, Output = unknown> {
  /** Names it in metrics and logs. */
  name: string;
  input: z.ZodType<Input>;
  /** Everything that it reads or writes. "public" is served to anyone, even by a node that is not ready. */
  claims: "public" | ((input: Input) => Claim[]);
  /** Served by a node that is not ready too, though only to callers that its claims allow. */
  whileUnready?: true;
  handle(input: Input, caller: Caller, services: Services): Output | Promise<Output>;
  /** Takes out of a result what the caller may not read. */
  filter?(output: Output, allows: Allows, input: Input): Output;
}

export function operation<Input, Output>(definition: Operation<Input, Output>): Operation<Input, Output> {
  return definition;
}
