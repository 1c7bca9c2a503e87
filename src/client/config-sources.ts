import { hash } from "node:crypto";
import { z } from "zod";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import { type Context, type Key, splitKey } from "./context.js";
import { ClientError, isOutage } from "./errors.js";
import type { Errand } from "./link.js";
import { fileName } from "./local-files.js";

export interface Config {
  readonly content: string;
  /** Of the content. It is what `compareAndSet` compares. */
  readonly md5: string;
  /** Such as `yaml`. A failover file has none. */
  readonly type?: string | undefined;
  readonly source: "server" | "snapshot" | "failover";
}

export const FAILOVER_FOLDER = "failover/configs";
const ABSENT = 300;
const snapshotFile = z.object({
  key: z.string(),
  content: z.string(),
  md5: z.string(),
  type: z.string().optional(),
});
const snapshotPath = (key: Key): string => `configs/${fileName(key)}.json`;

const md5Of = (content: string): string => hash("md5", content);

/** How config requests name a config. Nacos 2 notifies a listener of the default namespace only if it says "". */
export function configFields({ namespace }: Context, key: Key): object {
  const [group, dataId] = splitKey(key);
  return { tenant: namespace === DEFAULT_NAMESPACE ? "" : namespace, group, dataId };
}

export function fromFailover({ files }: Context, key: Key): Promise<Config | undefined> {
  return files.read(`${FAILOVER_FOLDER}/${fileName(key)}`, (content) => {
    // As it is for a moment while an editor or a shell writes it.
    if (!content.trim()) throw new Error("it is empty, which a config cannot be");
    return { content, md5: md5Of(content), source: "failover" };
  });
}

function fromSnapshot({ files }: Context, key: Key): Promise<Config | undefined> {
  return files.read(snapshotPath(key), (text) => {
    const { key: owner, ...config } = snapshotFile.parse(JSON.parse(text));
    if (md5Of(config.content) !== config.md5) throw new Error("the content does not match its md5");
    // On a file system that ignores case, two names can share a file.
    return owner === key ? { ...config, source: "snapshot" } : undefined;
  });
}

/** Undefined if there is no such config. Either answer replaces the snapshot. */
export async function fromServer(context: Context, key: Key, errand: Errand): Promise<Config | undefined> {
  const { link, files } = context;
  try {
    const { content, md5, contentType } = await link.request<{
      content: string;
      md5?: string;
      contentType?: string;
    }>("ConfigQueryRequest", configFields(context, key), errand);
    const config = { content, md5: md5 ?? md5Of(content), type: contentType ?? undefined };
    files.keep(snapshotPath(key), () => JSON.stringify({ key, ...config }));
    return { ...config, source: "server" };
  } catch (error) {
    if (!(error instanceof ClientError && error.code === "refused" && error.errorCode === ABSENT))
      throw error;
    files.keep(snapshotPath(key), () => undefined);
    return undefined;
  }
}

/** The snapshot stands in only for an outage. A refusal, such as a lost permission, is thrown. */
export async function fromServerOrSnapshot(
  context: Context,
  key: Key,
  signal?: AbortSignal,
): Promise<Config | undefined> {
  const deadlineMs = context.link.deadline();
  try {
    return await fromServer(context, key, { signal, deadlineMs, impatient: true });
  } catch (error) {
    if (!isOutage(error)) throw error;
    const snapshot = await fromSnapshot(context, key);
    if (snapshot) return snapshot;
    if (error.code !== "unreachable") throw error;
    return fromServer(context, key, { signal, deadlineMs });
  }
}
