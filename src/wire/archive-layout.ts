import { isUtf8 } from "node:buffer";
import { parse, stringify } from "yaml";
import { quote } from "../base/errors.js";
import { type ArchivedConfig, ArchiveError, type ArchiveLayout, type ReadArchive } from "../model/archive.js";
import { isJsonObject } from "./json-body.js";

/* Nacos's two layouts of a config archive: one file `group/dataId` for each config, and a list of their details. */

export interface ArchiveFile {
  name: string;
  /** Its bytes, or why they cannot be had. */
  content: Buffer | string;
}

const APP_NAMES = ".meta.yml";
const METADATA = ".metadata.yml";
/** Nacos refuses a field that it does not know in its own list, but passes over a file that it does not know. */
const EXTRAS = ".metadata-extra.yml";

const METADATA_FIELDS = { type: "type", desc: "description", appName: "appName" } as const;
const EXTRA_FIELDS = {
  configTags: "configTags",
  use: "use",
  effect: "effect",
  schema: "schema",
  encryptedDataKey: "encryptedDataKey",
} as const;

type Details = Omit<ArchivedConfig, "group" | "dataId" | "content">;

export const DESKTOP_FILE = /(?:^|\/)(?:__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/i;
const TYPE_OF_EXTENSION = new Map([
  ["yml", "yaml"],
  ["htm", "html"],
]);

function appNameKey(group: string, dataId: string): string {
  return `${group}.${dataId.replace(/\.(?=[^.]*$)/, "~")}.app`;
}

function listFile(
  name: string,
  configs: ArchivedConfig[],
  fields: Record<string, keyof Details>,
): ArchiveFile[] {
  const metadata = configs.flatMap((config) => {
    const given = Object.entries(fields).flatMap(([key, field]) =>
      config[field] ? [[key, config[field]]] : [],
    );
    return given.length > 0
      ? [{ group: config.group, dataId: config.dataId, ...Object.fromEntries(given) }]
      : [];
  });
  // Nacos's own list marks the layout, so an empty export has it too.
  if (metadata.length === 0 && name !== METADATA) return [];
  // Nacos reads YAML 1.1, where more words need quoting.
  return [{ name, content: Buffer.from(stringify({ metadata }, { version: "1.1" })) }];
}

export function layOut(configs: ArchivedConfig[], layout: ArchiveLayout): ArchiveFile[] {
  const files = configs.map(({ group, dataId, content }): ArchiveFile => {
    const name = `${group}/${dataId}`;
    if (/^[a-z]:|(?:^|\/)\.\.?(?:\/|$)/i.test(name)) {
      throw new ArchiveError("unwritable", `${quote(name)} cannot be the name of a file in an archive`);
    }
    return { name, content: Buffer.from(content) };
  });
  files.push(...listFile(EXTRAS, configs, EXTRA_FIELDS));
  if (layout === "metadata") return [...files, ...listFile(METADATA, configs, METADATA_FIELDS)];
  const lines = configs
    .filter(({ appName }) => appName)
    .map(
      ({ group, dataId, appName = "" }) =>
        `${appNameKey(group, dataId)}=${appName.replace(/[\r\n]+/g, " ")}\r\n`,
    );
  return lines.length > 0 ? [...files, { name: APP_NAMES, content: Buffer.from(lines.join("")) }] : files;
}

/** The folder that holds the groups, as people often zip the folder that they unpacked. */
function rootOf(names: string[]): string {
  const lists = names.filter((name) => [METADATA, APP_NAMES].includes(name.slice(name.lastIndexOf("/") + 1)));
  const [list] = lists.sort((a, b) => a.length - b.length);
  if (list) return list.slice(0, list.lastIndexOf("/") + 1);
  const counts = new Map<string, number>();
  for (const name of names) {
    const folders = name.split("/").slice(0, -1);
    if (folders.pop() === undefined) continue;
    const root = folders.map((folder) => `${folder}/`).join("");
    counts.set(root, (counts.get(root) ?? 0) + 1);
  }
  // Only a folder that holds everything can be a wrapping. Of those, it is the one that yields most configs.
  const ranked = [...counts].sort(([a, inA], [b, inB]) => inB - inA || b.length - a.length);
  const nested = names.filter((name) => name.includes("/")).sort();
  const wraps = (root: string): boolean => [nested[0], nested.at(-1)].every((name) => name?.startsWith(root));
  return ranked.find(([root]) => wraps(root))?.[0] ?? "";
}

function textOf({ name, content }: ArchiveFile): string {
  if (typeof content === "string") throw new ArchiveError("metadata", `${name}: ${content}`);
  if (!isUtf8(content)) throw new ArchiveError("metadata", `${name} is not UTF-8`);
  return new TextDecoder().decode(content);
}

function parseList(file: ArchiveFile): unknown {
  const text = textOf(file);
  try {
    // Every value is read as text, or the data id 1.10 would become 1.1.
    return parse(text, { schema: "failsafe", customTags: ["null"], uniqueKeys: false, logLevel: "error" });
  } catch (error) {
    throw new ArchiveError(
      "metadata",
      `${file.name} is not YAML: ${(error as Error).message.split(":\n")[0]}`,
    );
  }
}

/** By `group/dataId`. */
function readList(file: ArchiveFile): Map<string, Details> {
  const list = parseList(file);
  if (!isJsonObject(list) || !Array.isArray(list.metadata)) {
    throw new ArchiveError("metadata", `${file.name} has no list under "metadata"`);
  }
  const fields = Object.entries({ ...METADATA_FIELDS, ...EXTRA_FIELDS });
  return new Map(
    list.metadata.map((item: unknown, at) => {
      if (!isJsonObject(item) || typeof item.group !== "string" || typeof item.dataId !== "string") {
        throw new ArchiveError("metadata", `item ${at + 1} of ${file.name} needs a group and a dataId`);
      }
      const given = fields.filter(([key]) => item[key]).map(([key, field]) => [field, item[key]]);
      return [`${item.group}/${item.dataId}`, Object.fromEntries(given)];
    }),
  );
}

function readAppNames(file: ArchiveFile): Map<string, string> {
  const appNames = new Map<string, string>();
  for (const [at, line] of textOf(file)
    .split(/\r\n?|\n/)
    .entries()) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    const equals = line.indexOf("=");
    if (equals < 0)
      throw new ArchiveError("metadata", `line ${at + 1} of ${file.name} is not group.dataId.app=name`);
    appNames.set(line.slice(0, equals).trim(), line.slice(equals + 1).trim());
  }
  return appNames;
}

export function typeOf(dataId: string): string {
  const extension = /\.(\w{1,10})$/.exec(dataId)?.[1]?.toLowerCase() ?? "text";
  return TYPE_OF_EXTENSION.get(extension) ?? extension;
}

/** Each file becomes a config, or is named with the reason why it does not. */
export function readLayout(files: ArchiveFile[]): ReadArchive {
  const root = rootOf(files.map(({ name }) => name).filter((name) => !DESKTOP_FILE.test(name)));
  const lists = [METADATA, EXTRAS, APP_NAMES].map((list) => files.find(({ name }) => name === root + list));
  const [metadata, extras] = lists.slice(0, 2).map((file) => file && readList(file));
  const appNames = lists[2] && readAppNames(lists[2]);
  const archive: ReadArchive = { configs: [], unrecognized: [] };
  const seen = new Set<string>();

  const read = ({ name, content }: ArchiveFile): ArchivedConfig | string => {
    const path = name.startsWith(root) ? name.slice(root.length) : "";
    if (DESKTOP_FILE.test(name) && !metadata?.has(path)) return "it was left by a desktop";
    const [group, dataId, deeper] = path.split("/", 3);
    if (!group || !dataId || deeper !== undefined) return `its path is not ${root}group/dataId`;
    if (seen.has(path)) return "an earlier entry has the same name";
    seen.add(path);
    if (metadata && !metadata.has(path)) return `it is not listed in ${METADATA}`;
    if (typeof content === "string") return content;
    if (!isUtf8(content)) return "it is not UTF-8 text";
    const details = {
      appName: appNames?.get(appNameKey(group, dataId)),
      ...metadata?.get(path),
      ...extras?.get(path),
    };
    return { group, dataId, content: content.toString(), type: typeOf(dataId), ...details };
  };

  for (const file of files.filter((file) => !lists.includes(file))) {
    const config = read(file);
    if (typeof config === "string") archive.unrecognized.push({ itemName: file.name, reason: config });
    else archive.configs.push(config);
  }
  for (const path of metadata?.keys() ?? []) {
    if (!seen.has(path))
      archive.unrecognized.push({ itemName: path, reason: `it is listed in ${METADATA} but has no file` });
  }
  return archive;
}
