import { readFileSync } from "node:fs";
import { refuseToStart } from "./setting.js";

export function readSecretFile(variable: string, path: string): string {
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
