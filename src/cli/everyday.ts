import { type Command, InvalidArgumentError, Option } from "commander";
import { baseUrlOf, sdkAddressOf } from "../client/admin/http.js";
import { AdminError } from "../client/admin/index.js";
import type { ClientOptions } from "../client/options.js";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import { DEFAULT_GROUP } from "../model/service.js";
import { type AdminFlags, givenPassword, table, withAdminFlags } from "./admin.js";

/* The exit codes, flags and forms of output that commands share. */

export const EXIT = { failed: 1, differs: 2, notFound: 3, denied: 4, unreachable: 5, partial: 6 } as const;

export interface Flags extends AdminFlags {
  json?: boolean;
}

export interface ScopedFlags extends Flags {
  namespace: string;
  group: string;
}

export function exitCodeOf(error: unknown): number {
  if (!(error instanceof AdminError)) return EXIT.failed;
  if (error.isNotFound) return EXIT.notFound;
  if (error.status === 403) return EXIT.denied;
  // A write that was not confirmed in time is answered 500, and a proxy answers 502 or 504 for a node.
  const isTrouble = [429, 500, 502, 503, 504].includes(error.status ?? 0) && !error.isConflict;
  return error.isUnanswered || isTrouble ? EXIT.unreachable : EXIT.failed;
}

/** A node's refusal does not say where a command takes its password from. Those of `migrate` do. */
export function messageOf(error: Error): string {
  const needsHint =
    exitCodeOf(error) === EXIT.denied && !error.message.includes("_PASSWORD") && !givenPassword();
  return needsHint ? `${error.message} (MUSTER_PASSWORD is not set)` : error.message;
}

export function verb(parent: Command, usage: string, description: string): Command {
  return withAdminFlags(parent.command(usage).description(description)).option("--json", "print JSON");
}

export function namespaceOption(): Option {
  return new Option("-n, --namespace <id>", "the namespace's id")
    .env("MUSTER_NAMESPACE")
    .default(DEFAULT_NAMESPACE);
}

export function scopedVerb(parent: Command, usage: string, description: string): Command {
  return verb(parent, usage, description)
    .addOption(namespaceOption())
    .option("-g, --group <name>", "the group", DEFAULT_GROUP);
}

export function parseNumber(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Give a number, such as 1 or 0.5.");
  return Number(text);
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function parseDuration(text: string): number {
  const [, count, unit = ""] = /^(\d{1,6})([smhd])$/i.exec(text.trim()) ?? [];
  if (!count) throw new InvalidArgumentError("Give a duration, such as 30s, 10m, 2h or 7d.");
  return Number(count) * (UNIT_MS[unit.toLowerCase()] as number);
}

export function metadataOption(): Option {
  return new Option("--metadata <key=value>", "replaces the metadata; give it once for each key").argParser(
    (pair: string, earlier: Record<string, string> | undefined) => {
      const at = pair.indexOf("=");
      if (at < 1) throw new InvalidArgumentError("Give key=value.");
      return { ...earlier, [pair.slice(0, at)]: pair.slice(at + 1) };
    },
  );
}

export function pairs(metadata: Readonly<Record<string, string>>): string {
  return Object.entries(metadata)
    .map(([key, value]) => `${key}=${value}`)
    .join(" ");
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function printList<Item>(
  { json }: Flags,
  items: Item[],
  columns: Record<string, (item: Item) => string | number>,
): void {
  if (json) printJson(items);
  else
    console.log(
      table([Object.keys(columns), ...items.map((item) => Object.values(columns).map((cell) => cell(item)))]),
    );
}

export function printDone({ json }: Flags, message: string): void {
  if (json) printJson({ ok: true, message });
  else console.log(message);
}

export function warnUnanswered(addresses: string[]): void {
  if (addresses.length > 0) console.error(`muster: no answer from ${addresses.join(", ")}`);
}

/** Aborts at the first SIGINT or SIGTERM, so that a command can clean up. The same signal again ends it at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"])
    process.once(signal, () => controller.abort(new Error("interrupted")));
  return controller.signal;
}

/** How the SDK reaches the node that the flags name. */
export function sdkOptionsOf({ address, username }: AdminFlags): ClientOptions & { servers: string } {
  const url = new URL(baseUrlOf(address));
  const tls = url.protocol === "https:" || undefined;
  const password = givenPassword();
  const login = password && { username, password };
  return { servers: sdkAddressOf(url), tls, contextPath: url.pathname, cacheDir: false, ...login };
}
