import { z } from "zod";
import { InputError } from "./input-error.js";

/** Compiled on first use: it makes a parse several times quicker, but all of them would slow start-up. */
const compiled = new WeakMap<z.ZodType, z.ZodType>();

export function validate<Input>(schema: z.ZodType<Input>, raw: unknown): Input {
  let quick = compiled.get(schema) as z.ZodType<Input> | undefined;
  if (!quick) {
    quick = z.compile(schema);
    compiled.set(schema, quick);
  }
  const parsed = quick.safeParse(raw);
  if (parsed.success) return parsed.data;
  // Asking for the inputs slows every parse, so only a refused request pays for it.
  throw new InputError(schema.safeParse(raw, { reportInput: true }).error?.issues[0] as z.core.$ZodIssue);
}
