import { resolve } from "node:path";
import { Command } from "commander";
import { FIRST_ADMIN } from "../model/access.js";
import { optionsFrom } from "../node/settings/environment.js";
import { SETTINGS } from "../node/settings/table.js";

async function reset(flags: Record<string, unknown>): Promise<void> {
  const { dataDir = SETTINGS.dataDir.default, adminPassword } = optionsFrom(flags, process.env);
  const { resetPassword } = await import("../node/access-reset.js");
  const file = resetPassword(resolve(dataDir), adminPassword);
  const source = file ? `the password in ${file}` : "MUSTER_ADMIN_PASSWORD as its password";
  console.log(`Once this node starts, ${FIRST_ADMIN} has ${source}.`);
}

export function resetPasswordCommand(): Command {
  return new Command("reset-password")
    .description("on a stopped node, give the administrator MUSTER_ADMIN_PASSWORD or a generated password")
    .option("--data-dir <path>", `The node's data directory (default: ${SETTINGS.dataDir.default})`)
    .action(reset);
}
