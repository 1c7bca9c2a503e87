import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { flagOf } from "../base/flag.js";
import { startServer } from "../node/server.js";
import { optionsFrom } from "../node/settings/environment.js";
import { defaultTextOf, SETTING_ROWS, variableOf } from "../node/settings/table.js";
import { trimHeapOnceIdle } from "../node/trim-heap.js";

/**
 * The acceptors already keep the cores busy, so sharing each short collection with helper threads
 * costs more than it saves. V8's flags are the whole process's, so an embedded node leaves them alone.
 */
const V8_FLAGS = ["--no-parallel-scavenge", "--no-concurrent-array-buffer-sweeping"];

async function serve(flags: Record<string, unknown>): Promise<void> {
  const starting = startServer(optionsFrom(flags, process.env));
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
  const server = await starting;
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
  return command.addHelpText(
    "after",
    `\nEvery flag is also a variable, such as ${variableOf("dataDir")}.\nSecrets are only variables, or files named by a variable that ends in _FILE:\n${secrets.join("\n")}`,
  );
}
