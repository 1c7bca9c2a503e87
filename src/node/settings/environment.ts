import { readFileSync } from "node:fs";
import { flagOf } from "../../base/flag.js";
import { readSetting, type ServerOptions } from "./resolve.js";
import { refuseToStart } from "./setting.js";
import { SETTING_ROWS, variableOf } from "./table.js";

/** Kubernetes sets `MUSTER_PORT=tcp://…` in every pod beside a Service named `muster`. */
const SERVICE_LINK = /^(tcp|udp):\/\//;

function readSecretFile(variable: string, path: string): string {
  try {
    // Editors add a final line break, and some a byte-order mark, which `trim` also takes.
    return readFileSync(path, "utf8").trim();
  } catch (cause) {
    refuseToStart(`${variable} cannot be read: ${(cause as Error).message}`, {
      cause,
    });
  }
}

/** The variable, or else the content of the file that the one ending in _FILE names. */
export function secretIn(variables: NodeJS.ProcessEnv, variable: string): string | undefined {
  const file = variables[`${variable}_FILE`];
  return variables[variable] || (file ? readSecretFile(`${variable}_FILE`, file) : undefined);
}

/** A flag beats its variable. An empty variable is an unset one, as Compose files leave them. */
export function optionsFrom(flags: Record<string, unknown>, variables: NodeJS.ProcessEnv): ServerOptions {
  const options: Record<string, unknown> = {};
  for (const [name, row] of SETTING_ROWS) {
    const variable = variableOf(name);
    const value = variables[variable];
    const file = row.secret ? variables[`${variable}_FILE`] : undefined;
    if (flags[name] !== undefined) options[name] = readSetting(row, flags[name], flagOf(name));
    else if (value && !SERVICE_LINK.test(value)) options[name] = readSetting(row, value, variable);
    else if (file)
      options[name] = readSetting(row, readSecretFile(`${variable}_FILE`, file), `${variable}_FILE`);
  }
  return options;
}
