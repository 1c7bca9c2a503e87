import { flagOf } from "../../base/flag.js";
import { readSetting, type ServerOptions } from "./resolve.js";
import { readSecretFile } from "./secrets.js";
import { SETTING_ROWS, variableOf } from "./table.js";

/** Kubernetes sets `MUSTER_PORT=tcp://…` in every pod beside a Service named `muster`. */
const SERVICE_LINK = /^(tcp|udp):\/\//;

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
