import { z } from "zod";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";

/*
 * Schemas that several operations share. SDKs say "not set" by leaving a field out, by null and by
 * an empty string, so all three mean the same. A message continues a sentence that starts with the field.
 */

export function text(maxLength: number): z.ZodString {
  return z.string().max(maxLength, { error: `is longer than ${maxLength} characters`, abort: true });
}

/**
 * Without its optional native addon, msgpackr drops a byte-order mark from the start of a long text at
 * each decoding. Nodes would then differ on whether a command repeats what they hold.
 */
export function freeText(maxLength: number): z.ZodType<string> {
  return text(maxLength).transform((given) => given.replace(/^\ufeff+/, ""));
}

/** The schema's value, or the fallback where it is not set. */
export function unsetAs<Value, const Fallback>(
  schema: z.ZodType<Value>,
  fallback: Fallback,
): z.ZodType<Value | Fallback> {
  return schema
    .nullish()
    .transform((value) => (value === undefined || value === null || value === "" ? fallback : value));
}

/** Counts before it looks at any item, so that a huge list is refused at once. */
export function listOf<Item>(item: z.ZodType<Item>, maxItems: number): z.ZodType<Item[]> {
  return z
    .unknown()
    .refine((value) => !Array.isArray(value) || value.length <= maxItems, `has more than ${maxItems} items`)
    .pipe(z.array(item));
}

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  return z
    .number()
    .refine(
      (value) => Number.isInteger(value) && value >= min && value <= max,
      `must be a whole number from ${min} to ${max}`,
    );
}

/** Nacos's characters for a group or a data id. May be empty. */
export function keyPart(maxLength: number): z.ZodString {
  return text(maxLength).regex(/^[\w.:-]*$/, "may hold only letters, digits and _ - . :");
}

/** Nacos's characters for a namespace id or a cluster name. May be empty. */
export const plainName = text(64).regex(/^[\w-]*$/, "may hold only letters, digits, _ and -");

export const namespaceId = unsetAs(plainName, DEFAULT_NAMESPACE);
export const groupName = keyPart(128);
export const flag = unsetAs(z.boolean(), false);
export const nothing = z.unknown().transform(() => undefined);
