import { ServerError } from "../../base/errors.js";

/** One row of the settings table. Its name gives the flag (`--data-dir`) and the variable (`MUSTER_DATA_DIR`). */
export interface Setting<Value> {
  description: string;
  kind: Kind<NonNullable<Value>>;
  default: Value;
  /** Shown in place of a default that is worked out at start-up. */
  defaultText?: string;
  /** Read from a variable or a file and never from a flag, which other users of the machine can see. */
  secret?: boolean;
}

export interface Kind<Value> {
  /** Stands for the value in `--help`. */
  placeholder: string;
  /** Continues "must be …". */
  expected: string;
  /** Takes an option's own value or the text of a flag. Undefined refuses it. */
  read(given: unknown): Value | undefined;
}

/** The values of a table's settings, as given or defaulted. */
export type Given<Table extends Record<string, { default: unknown }>> = {
  [Name in keyof Table]: Table[Name]["default"];
};

export function refuseToStart(message: string, options?: ErrorOptions): never {
  throw new ServerError("cannot-start", message, options);
}

/** Joined by commas or white space. */
export function itemsOf(given: unknown): string[] {
  return String(given).match(/[^\s,]+/g) ?? [];
}

export function setting<Value>(definition: Setting<Value>): Setting<Value> {
  return definition;
}

export function text(placeholder: string): Kind<string> {
  return {
    placeholder,
    expected: "text that is not empty",
    read: (given) => (typeof given === "string" && given !== "" ? given : undefined),
  };
}

export function integer(placeholder: string, min: number, max: number): Kind<number> {
  return {
    placeholder,
    expected: `a whole number from ${min} to ${max}`,
    read(given): number | undefined {
      const value = typeof given === "string" && /^\s*\d+\s*$/.test(given) ? Number(given) : given;
      return typeof value === "number" && Number.isInteger(value) && value >= min && value <= max
        ? value
        : undefined;
    },
  };
}

const DAY_MS = 86_400_000;

export function milliseconds(min: number): Kind<number> {
  return integer("ms", min, DAY_MS);
}

export function oneOf<const Choice extends string>(choices: readonly Choice[]): Kind<Choice> {
  return {
    placeholder: choices.join("|"),
    expected: `one of ${choices.join(", ")}`,
    read: (given) => choices.find((choice) => choice === String(given).trim().toLowerCase()),
  };
}
