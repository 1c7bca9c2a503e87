import { loadavg } from "node:os";
import type { ProcessFacts } from "../model/diagnostics.js";
import { usableCores } from "./machine.js";
import type { Settings } from "./settings/resolve.js";
import { SETTING_ROWS } from "./settings/table.js";

const LOG_CHARACTERS = 256 * 1024;
const HIDDEN = "(hidden)";

/** The end of the log, for the diagnostics bundle. */
export class RecentLog {
  readonly lines: string[] = [];
  private characters = 0;

  add(line: string): void {
    // Debug lines tell the hashes of configs, and would soon push out all the others.
    if (line.startsWith('{"level":"debug"')) return;
    this.lines.push(line);
    this.characters += line.length;
    while (this.characters > LOG_CHARACTERS) this.characters -= (this.lines.shift() as string).length;
  }
}

/** An address server's URL may carry a login or a token, and errors repeat it. */
function withoutCredentials(_key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  return value
    .replace(/(https?:\/\/)[^\s/]*@/gi, `$1${HIDDEN}@`)
    .replace(/(https?:\/\/[^\s?]*\?)\S*/gi, `$1${HIDDEN}`);
}

/** Settings are taken from their table, and not as resolved, so that none is shown without saying whether it is a secret. */
export function processFacts(settings: Settings, { lines }: RecentLog): ProcessFacts {
  const shown = SETTING_ROWS.map(([name, { secret }]) => {
    const value = settings[name] ?? null;
    return [name, secret && value !== null ? HIDDEN : value];
  });
  return {
    runtime: {
      node: process.version,
      platform: `${process.platform}-${process.arch}`,
      cores: usableCores(),
      loadAverage: loadavg(),
      uptimeSeconds: Math.round(process.uptime()),
    },
    settings: JSON.parse(JSON.stringify(Object.fromEntries(shown)), withoutCredentials),
    log: lines.map((line) => JSON.parse(line, withoutCredentials)),
  };
}
