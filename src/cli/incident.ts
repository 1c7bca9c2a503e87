import { writeFile } from "node:fs/promises";
import { Argument, Command } from "commander";
import { LOG_LEVELS, type LogLevel } from "../base/log.js";
import { adminOf } from "./admin.js";
import {
  EXIT,
  type Flags,
  parseDuration,
  printDone,
  printJson,
  printList,
  verb,
  warnUnanswered,
} from "./everyday.js";

async function logLevel(
  level: LogLevel | undefined,
  flags: Flags & { node?: string; for?: number },
): Promise<void> {
  const { incidents } = adminOf(flags);
  if (!level && (flags.node || flags.for)) throw new Error("--node and --for go with a level to set");
  const forSeconds = flags.for && flags.for / 1000;
  const nodes = await (level ? incidents.setLogLevel(level, flags.node, forSeconds) : incidents.logLevels());
  printList(flags, nodes, { NODE: ({ address }) => address, LEVEL: (node) => node.level ?? "no answer" });
  if (nodes.some((node) => node.level === null)) process.exitCode = EXIT.partial;
}

async function disconnect(clientId: string, flags: Flags & { unlist?: boolean }): Promise<void> {
  const node = await adminOf(flags).incidents.disconnect(clientId, { unlist: flags.unlist });
  const instances = flags.unlist ? "are removed" : "stay listed for the grace period";
  printDone(
    flags,
    `${node} closed the connection. Its instances ${instances}. A running SDK connects again.`,
  );
}

async function expiry(action: "pause" | "resume" | undefined, flags: Flags): Promise<void> {
  const { incidents } = adminOf(flags);
  if (action) await incidents.setExpiryPaused(action === "pause");
  const paused = await incidents.expiryPaused();
  if (flags.json) printJson({ paused });
  else
    console.log(
      paused ? "Expiry is paused: silent instances stay listed until you resume it." : "Expiry is running.",
    );
}

async function diagnostics(file: string, flags: Flags): Promise<void> {
  const bundle = await adminOf(flags).incidents.diagnostics();
  await writeFile(file, JSON.stringify(bundle, null, 2), { flag: "wx", mode: 0o600 });
  printDone(flags, `Wrote ${file}, from ${bundle.nodes.map(({ address }) => address).join(", ")}.`);
  warnUnanswered(bundle.unanswered);
  if (bundle.unanswered.length > 0) process.exitCode = EXIT.partial;
}

export function incidentCommand(): Command {
  const incident = new Command("incident").description(
    "log levels, diagnostics, disconnecting and pausing expiry",
  );
  verb(incident, "log-level", "show the nodes' log levels, or set them until they restart")
    .addArgument(new Argument("[level]").choices(LOG_LEVELS))
    .option("--node <node>", "only this node, by its address or id")
    .option("--for <duration>", "then go back to the level it was started with; such as 10m", parseDuration)
    .action(logLevel);
  verb(incident, "disconnect <clientId>", "close a client's connection, on whichever node has it")
    .option("--unlist", "remove its instances at once, and not after the grace period")
    .action(disconnect);
  verb(incident, "expiry", "show, pause or resume the expiry of instances in the whole cluster")
    .addArgument(new Argument("[action]").choices(["pause", "resume"]))
    .action(expiry);
  verb(incident, "diagnostics <file>", "write every node's state to a new JSON file, without secrets").action(
    diagnostics,
  );
  return incident;
}
