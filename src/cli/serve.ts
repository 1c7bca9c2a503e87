import { setFlagsFromString } from "node:v8";
import { Command, Option } from "commander";
import { flagOf } from "../base/flag.js";
import { createLogger } from "../node/logger.js";
import { startServer } from "../node/server.js";
import { optionsFrom } from "../node/settings/environment.js";
import { type FromNacos, withNacosSettings } from "../node/settings/from-nacos.js";
import type { Settings } from "../node/settings/resolve.js";
import { defaultTextOf, SETTING_ROWS, variableOf } from "../node/settings/table.js";
import { trimHeapOnceIdle } from "../node/trim-heap.js";

/**
 * The acceptors already keep the cores busy, so sharing each short collection with helper threads
 * costs more than it saves. V8's flags are the whole process's, so an embedded node leaves them alone.
 */
const V8_FLAGS = ["--no-parallel-scavenge", "--no-concurrent-array-buffer-sweeping"];

async function tellOfNacos({ used, ignored }: FromNacos, settings: Settings): Promise<void> {
  if (used.length + ignored.size === 0 && !settings.nacosTokenKey) return;
  const logger = await createLogger(settings);
  if (used.length > 0) logger.info({ used }, "took settings of Nacos");
  for (const [reason, names] of ignored) logger.warn({ names, reason }, "ignored settings of Nacos");
  if (settings.nacosTokenKey)
    logger.warn("tokens signed with Nacos's key are accepted: remove the key after the move");
}

async function serve(flags: Record<string, unknown>): Promise<void> {
  const file = flags.nacosProperties as string | undefined;
  const fromNacos = await withNacosSettings(optionsFrom(flags, process.env), process.env, file);
  const starting = startServer(fromNacos.options);
  // Not `once`: npm passes on the signal that the terminal has already sent to its whole group.
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(
      signal,
      () =>
        void starting.then(
          (server) => server.stop(),
          () => {},
        ),
    );
  }
  const server = await starting.catch((error: Error): never => {
    // The message names our flags, which the operator may never have given.
    if (fromNacos.used.length > 0) error.message += ` (took ${fromNacos.used.join(", ")})`;
    throw error;
  });
  await tellOfNacos(fromNacos, server.settings);
  // Only now: a thread that starts under changed flags cannot use the compiled code that comes with Node.js.
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  trimHeapOnceIdle();
  const cause = await server.closed;
  if (cause) throw cause;
}

export function serveCommand(): Command {
  const command = new Command("serve").description("run a node").action(serve);
  const secrets: string[] = [];
  for (const [name, row] of SETTING_ROWS) {
    if (row.secret) secrets.push(`  ${variableOf(name)}  ${row.description}`);
    else
      command.option(
        `${flagOf(name)} <${row.kind.placeholder}>`,
        `${row.description} (default: ${defaultTextOf(row)})`,
      );
  }
  command.addOption(
    new Option(
      "--nacos-properties <file>",
      "Nacos's application.properties, for what no flag or variable gives",
    ).env("MUSTER_NACOS_PROPERTIES"),
  );
  return command.addHelpText(
    "after",
    `\nEvery flag is also a variable, such as ${variableOf("dataDir")}.\nSecrets are only variables, or files named by a variable that ends in _FILE:\n${secrets.join("\n")}`,
  );
}
