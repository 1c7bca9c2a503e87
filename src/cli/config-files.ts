import { hash, randomUUID } from "node:crypto";
import { lstat, mkdir, readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { ConfigId, ConfigSummary, ConfigsAdmin } from "../client/admin/configs.js";
import { forEachAtOnce } from "../client/waiting.js";
import { MAX_CONTENT_BYTES } from "../model/config.js";
import { groupBy } from "../model/groups.js";
import { DESKTOP_FILE, typeOf } from "../wire/archive-layout.js";

export { typeOf };

/** One thing that a sync has to do. */
export interface Step {
  action: "create" | "update" | "delete";
  /** `GROUP/DATA_ID`. */
  path: string;
  /** What it sends, if that is a content. */
  bytes?: number;
  carryOut(): Promise<void>;
}

interface Directory {
  groups: Set<string>;
  /** By path. */
  contents: Map<string, string>;
}

const NAME = /^[\w:-][\w.:-]*$/;
/** Writes that arrive together share a sync of the log. */
const STEPS_AT_ONCE = 16;
/** Larger files go one by one. Together they would outlast a request's time, or be refused as too much. */
const SMALL_BYTES = 256 * 1024;

const md5Of = (content: string): string => hash("md5", content);
const pathOf = ({ groupName, dataId }: ConfigId): string => `${groupName}/${dataId}`;
/** A config may start with the byte-order mark that reading its file has dropped. */
const isSame = (content: string, md5: string): boolean =>
  md5Of(content) === md5 || md5Of(`\uFEFF${content}`) === md5;
const isSynced = (name: string): boolean => NAME.test(name) && !DESKTOP_FILE.test(name);

/** `-` is standard input. A byte-order mark is dropped; all else, line ends included, is content. */
export async function readContent(file: string): Promise<string> {
  if (file !== "-" && (await stat(file)).isDirectory()) throw new Error(`${file} is a directory`);
  const bytes = file === "-" ? await buffer(process.stdin) : await readFile(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file} is not UTF-8; save it in that encoding`);
  }
}

async function namesIn(directory: string): Promise<string[]> {
  return (await readdir(directory))
    .filter((name) => !name.startsWith(".") && !DESKTOP_FILE.test(name))
    .sort();
}

/** Reads and checks everything first, so that a bad file stops a sync before it has changed anything. */
async function readDirectory(directory: string): Promise<Directory> {
  const read: Directory = { groups: new Set(), contents: new Map() };
  for (const group of await namesIn(directory)) {
    if (!(await stat(join(directory, group))).isDirectory()) {
      console.error(`skipped ${group}: a config belongs in its group's folder`);
      continue;
    }
    read.groups.add(group);
    for (const dataId of await namesIn(join(directory, group))) {
      const file = join(directory, group, dataId);
      if (!NAME.test(group) || !NAME.test(dataId))
        throw new Error(`${file}: a name may hold only letters, digits and _ - . :`);
      if (!(await stat(file)).isFile()) throw new Error(`${file} is not a file; the layout is GROUP/DATA_ID`);
      const content = await readContent(file);
      if (Buffer.byteLength(content) > MAX_CONTENT_BYTES)
        throw new Error(`${file} is over the ${MAX_CONTENT_BYTES} bytes that a config can hold`);
      if (!content.trim()) throw new Error(`${file} is empty, which a config cannot be`);
      read.contents.set(`${group}/${dataId}`, content);
    }
  }
  return read;
}

/** Leaves out what no file stands for. That covers `.` and `..`, which are valid names on a server. */
async function listSynced(configs: ConfigsAdmin, namespaceId: string): Promise<ConfigSummary[]> {
  return (await configs.list(namespaceId)).filter((config) => {
    const isKept = isSynced(config.groupName) && isSynced(config.dataId);
    if (!isKept) console.error(`skipped ${JSON.stringify(pathOf(config))}: it would be a hidden file`);
    return isKept;
  });
}

/** The API has no conditional delete. This leaves a moment for a change to be lost in, and not the whole sync. */
async function removeUnchanged(configs: ConfigsAdmin, id: ConfigId, md5: string): Promise<void> {
  const held = await configs.find(id);
  if (held && held.md5 !== md5) throw new Error(`${pathOf(id)} has changed since the sync began`);
  await configs.remove(id);
}

/** Deletes only within the groups that the directory has a folder for. */
export async function planUpload(
  configs: ConfigsAdmin,
  namespaceId: string,
  directory: string,
  deletes: boolean,
): Promise<Step[]> {
  const { groups, contents } = await readDirectory(directory);
  const served = new Map((await listSynced(configs, namespaceId)).map((config) => [pathOf(config), config]));
  const steps: Step[] = [];
  for (const [path, content] of contents) {
    const [groupName, dataId] = path.split("/") as [string, string];
    const held = served.get(path);
    if (held && isSame(content, held.md5)) continue;
    // For a new config, its own md5 lets it be created but not replace one that has appeared meanwhile.
    const publication = { content, type: held?.type ?? typeOf(dataId), casMd5: held?.md5 ?? md5Of(content) };
    const carryOut = (): Promise<void> => configs.publish({ namespaceId, groupName, dataId }, publication);
    steps.push({ action: held ? "update" : "create", path, bytes: Buffer.byteLength(content), carryOut });
  }
  for (const [path, { groupName, dataId, md5 }] of served) {
    if (!deletes || contents.has(path) || !groups.has(groupName)) continue;
    steps.push({
      action: "delete",
      path,
      carryOut: () => removeUnchanged(configs, { namespaceId, groupName, dataId }, md5),
    });
  }
  return steps;
}

/** Never through a link, which could lead out of the directory. */
async function writeConfig(folder: string, dataId: string, content: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  if ((await lstat(folder)).isSymbolicLink())
    throw new Error(`${folder} is a link, and is not written through`);
  const draft = join(folder, `.${randomUUID()}`);
  await writeFile(draft, content, { mode: 0o600 });
  await rename(draft, join(folder, dataId));
}

export async function planDownload(
  configs: ConfigsAdmin,
  namespaceId: string,
  directory: string,
): Promise<Step[]> {
  const steps: Step[] = [];
  for (const config of await listSynced(configs, namespaceId)) {
    const { groupName, dataId, md5 } = config;
    const held = await readContent(join(directory, groupName, dataId)).catch((error) => {
      if (error.code !== "ENOENT") throw error;
    });
    if (typeof held === "string" && isSame(held, md5)) continue;
    const carryOut = async (): Promise<void> =>
      writeConfig(
        join(directory, groupName),
        dataId,
        (await configs.get({ namespaceId, groupName, dataId })).content,
      );
    steps.push({ action: typeof held === "string" ? "update" : "create", path: pathOf(config), carryOut });
  }
  return steps;
}

/** After a failure it starts no more steps, and rejects once those under way have ended. */
export async function forEachStep(steps: Step[], take: (step: Step) => Promise<void>): Promise<void> {
  const kinds = groupBy(steps, ({ action, bytes = 0 }) => {
    if (action === "delete") return action;
    return bytes > SMALL_BYTES ? "large" : "small";
  });
  await forEachAtOnce(kinds.get("small") ?? [], STEPS_AT_ONCE, take);
  for (const step of kinds.get("large") ?? []) await take(step);
  // A config that was renamed must not go before the one that replaces it has come.
  await forEachAtOnce(kinds.get("delete") ?? [], STEPS_AT_ONCE, take);
}
