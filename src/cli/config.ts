import { once } from "node:events";
import { Command, Option } from "commander";
import type { ConfigId, ConfigsAdmin } from "../client/admin/configs.js";
import { AdminError } from "../client/admin/index.js";
import { CONFIG_TYPES } from "../model/config.js";
import { adminOf } from "./admin.js";
import type { Step } from "./config-files.js";
import {
  EXIT,
  namespaceOption,
  parseNumber,
  printDone,
  printJson,
  printList,
  type ScopedFlags,
  scopedVerb,
  sdkOptionsOf,
  verb,
} from "./everyday.js";

const CHANGES = { I: "created", U: "updated", D: "deleted" };

/** Loaded late, like the SDK below, to keep them out of every other command's start. */
const files = (): Promise<typeof import("./config-files.js")> => import("./config-files.js");
const time = (ms: number): string => new Date(ms).toISOString().replace(/\.\d+/, "");

function idOf(dataId: string, { namespace, group }: ScopedFlags): ConfigId {
  return { namespaceId: namespace, groupName: group, dataId };
}

async function list(flags: ScopedFlags): Promise<void> {
  printList(flags, await adminOf(flags).configs.list(flags.namespace), {
    GROUP: ({ groupName }) => groupName,
    "DATA ID": ({ dataId }) => dataId,
    TYPE: ({ type }) => type,
    MODIFIED: ({ modifyTime }) => time(modifyTime),
  });
}

async function get(dataId: string, flags: ScopedFlags & { before?: number }): Promise<void> {
  const { configs } = adminOf(flags);
  const id = idOf(dataId, flags);
  const config = await (flags.before === undefined
    ? configs.get(id)
    : recordBefore(dataId, flags.before, flags));
  if (flags.json) printJson(config);
  else process.stdout.write(config.content);
}

async function recordBefore(
  dataId: string,
  changeId: number,
  flags: ScopedFlags,
): ReturnType<ConfigsAdmin["record"]> {
  const record = await adminOf(flags).configs.record(idOf(dataId, flags), changeId);
  if (record.opType === "I")
    throw new Error(`change ${changeId} created ${dataId}, so nothing came before it`);
  return record;
}

async function put(
  dataId: string,
  file: string,
  flags: ScopedFlags & { type?: string; ifMd5?: string },
): Promise<void> {
  // The server takes a blank for "no condition", and a script's empty variable must not mean that.
  if (flags.ifMd5?.trim() === "") throw new Error("--if-md5 is empty");
  const { readContent, typeOf } = await files();
  const { configs } = adminOf(flags);
  const id = idOf(dataId, flags);
  const content = await readContent(file);
  // The server would create a config that has been deleted, whatever the md5.
  const held = flags.ifMd5 ? await configs.get(id) : flags.type ? undefined : await configs.find(id);
  const type = flags.type ?? held?.type ?? typeOf(dataId);
  await configs.publish(id, { content, type, casMd5: flags.ifMd5 });
  printDone(flags, `Config ${dataId} is published.`);
}

/** The server answers "ok" for a config that is absent, which would hide a wrong name, group or namespace. */
async function remove(dataId: string, flags: ScopedFlags): Promise<void> {
  const { configs } = adminOf(flags);
  const id = idOf(dataId, flags);
  // A user who may write need not be allowed to read.
  const [reading] = await Promise.allSettled([configs.get(id)]);
  await configs.remove(id);
  if (reading.status === "rejected" && reading.reason.isNotFound) throw reading.reason;
  printDone(flags, `Config ${dataId} is deleted.`);
}

async function diff(dataId: string, file: string, flags: ScopedFlags): Promise<void> {
  const content = await (await files()).readContent(file);
  const held = await adminOf(flags).configs.find(idOf(dataId, flags));
  const { lineDiff } = await import("./line-diff.js");
  const hunks = lineDiff(held?.content.replace(/^\uFEFF/, "") ?? "", content);
  if (flags.json) printJson({ differs: hunks !== "", diff: hunks });
  else if (hunks) process.stdout.write(`--- ${flags.group}/${dataId}\n+++ ${file}\n${hunks}`);
  if (hunks) process.exitCode = EXIT.differs;
}

async function history(dataId: string, flags: ScopedFlags): Promise<void> {
  const { configs } = adminOf(flags);
  const records = await configs.history(idOf(dataId, flags));
  // Fails unless it is a config whose history has expired.
  if (records.length === 0) await configs.get(idOf(dataId, flags));
  printList(flags, records, {
    ID: ({ id }) => id,
    TIME: ({ modifyTime }) => time(modifyTime),
    CHANGE: ({ opType, grayName }) => `${CHANGES[opType]} ${grayName}`.trim(),
    USER: ({ srcUser }) => srcUser ?? "",
    FROM: ({ srcIp }) => srcIp,
  });
}

/** To the main version. */
async function latestChange(configs: ConfigsAdmin, id: ConfigId): Promise<number | undefined> {
  for (let pageNo = 1; ; pageNo++) {
    const { items } = await configs.historyPage(id, { pageNo, pageSize: 100 });
    const latest = items.find(({ grayName }) => !grayName);
    if (latest || items.length === 0) return latest?.id;
  }
}

async function rollback(dataId: string, given: number | undefined, flags: ScopedFlags): Promise<void> {
  const { configs } = adminOf(flags);
  const id = idOf(dataId, flags);
  const current = await configs.find(id);
  const changeId = given ?? (await latestChange(configs, id));
  if (changeId === undefined) throw AdminError.notFound(`${dataId} has no history`);
  const { content, type, md5, grayName, encryptedDataKey } = await recordBefore(dataId, changeId, flags);
  if (grayName)
    throw new Error(`change ${changeId} was to the gray version ${grayName}, which must not go to everyone`);
  await configs.publish(id, { content, type, encryptedDataKey, casMd5: current?.md5 ?? md5 });
  printDone(flags, `Config ${dataId} is as it was before change ${changeId}.`);
}

async function watch(dataId: string, flags: ScopedFlags): Promise<void> {
  // The SDK would wait out a wrong address in silence.
  await adminOf(flags).configs.find(idOf(dataId, flags));
  const { MusterClient } = await import("../client/client.js");
  const { namespace, group } = flags;
  const client = new MusterClient({
    ...sdkOptionsOf(flags),
    namespace,
    group,
    onWarning: ({ message }) => console.error(message),
  });
  const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  try {
    await client.config.listen(dataId, (config) => {
      const { md5 = null, content = null } = config ?? {};
      const at = time(Date.now());
      console.log(
        flags.json ? JSON.stringify({ at, md5, content }) : `# ${at} ${md5 ?? "absent"}\n${content ?? ""}`,
      );
    });
    await interrupted;
  } finally {
    await client.close();
  }
}

async function sync(
  directory: string,
  flags: ScopedFlags & { dryRun?: boolean; delete?: boolean; pull?: boolean },
): Promise<void> {
  const { forEachStep, planDownload, planUpload } = await files();
  const { configs } = adminOf(flags);
  const steps = await (flags.pull
    ? planDownload(configs, flags.namespace, directory)
    : planUpload(configs, flags.namespace, directory, flags.delete === true));
  const done = new Set<Step>();
  let failed: Step | undefined;
  const take = async (step: Step): Promise<void> => {
    try {
      if (!flags.dryRun) await step.carryOut();
      done.add(step);
    } catch (error) {
      failed ??= step;
      throw error;
    }
  };
  try {
    await forEachStep(steps, take);
  } finally {
    printList(
      flags,
      steps.filter((step) => done.has(step)).map(({ action, path }) => ({ action, path })),
      {
        [flags.dryRun ? "WOULD" : "DID"]: ({ action }) => action,
        CONFIG: ({ path }) => path,
      },
    );
    if (failed) console.error(`stopped at ${failed.path}`);
  }
  if (flags.dryRun && steps.length > 0) process.exitCode = EXIT.differs;
}

/** As with `| head`. A watch would otherwise go on for ever, with nobody to read it. */
function endWithReader(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
  process.exit();
}

export function configCommand(): Command {
  const command = new Command("config").description("read, change and follow configs");
  command.hook("preAction", () => void process.stdout.on("error", endWithReader));
  verb(command, "list", "list the configs of every group").addOption(namespaceOption()).action(list);
  scopedVerb(command, "get <data-id>", "print a config's content")
    .option("--before <change>", "as it was before this change in its history", parseNumber)
    .action(get);
  scopedVerb(command, "put <data-id> <file>", "publish a file, or with - standard input")
    .addOption(
      new Option("--type <type>", "(default: as it is, or by the data id's ending)").choices(CONFIG_TYPES),
    )
    .option("--if-md5 <md5>", "fail if the config has another md5")
    .action(put);
  scopedVerb(command, "delete <data-id>", "delete a config").action(remove);
  scopedVerb(command, "diff <data-id> <file>", "show what publishing a file would change").action(diff);
  scopedVerb(command, "history <data-id>", "list a config's changes, newest first").action(history);
  scopedVerb(command, "rollback <data-id>", "restore what a config was before a change")
    .argument("[change]", "its id in the history (default: the latest)", parseNumber)
    .action(rollback);
  scopedVerb(command, "watch <data-id>", "print a config now and at each change").action(watch);
  verb(command, "sync <directory>", "publish the files GROUP/DATA_ID that differ from their configs")
    .addOption(namespaceOption())
    .option("--dry-run", "only list what would change")
    .option("--delete", "also delete configs that have no file, in the groups that have a folder")
    .addOption(new Option("--pull", "write the files from the server instead").conflicts("delete"))
    .action(sync);
  return command;
}
