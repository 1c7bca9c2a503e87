import { unescape as unescapeOnce } from "node:querystring";
import { ServerError } from "../base/errors.js";
import type { ConfigName } from "../model/config.js";

const ENTRY_END = "\x01";
const FIELD_END = "\x02";
const MAX_ENTRIES = 10_000;

/**
 * Reads `Listening-Configs`, whose entries are `dataId ^2 group ^2 md5 [^2 tenant] ^1`. Nacos decodes it
 * a second time, and some clients count on that.
 */
export function decodeListens(text: string): (ConfigName & { md5: string })[] {
  const entries = unescapeOnce(text).split(ENTRY_END, MAX_ENTRIES + 2);
  if (entries.at(-1)?.trim() === "") entries.pop();
  if (entries.length > MAX_ENTRIES) {
    throw new ServerError("invalid", `Listening-Configs names more than ${MAX_ENTRIES} configs`);
  }
  return entries.map((entry, at) => {
    const [dataId = "", group = "", md5, namespace = "", extra] = entry.split(FIELD_END, 5);
    if (md5 === undefined || extra !== undefined) {
      throw new ServerError(
        "invalid",
        `Listening-Configs entry ${at + 1} is not dataId%02group%02md5%01 or dataId%02group%02md5%02tenant%01`,
      );
    }
    return { namespace, group, dataId, md5 };
  });
}

/** It stays URL-encoded, as older Go SDKs split it on the literal "%01" and "%02". */
export function encodeChanges(changed: readonly ConfigName[]): string {
  const entries = changed.map(({ dataId, group, namespace }) =>
    (namespace ? [dataId, group, namespace] : [dataId, group]).join(FIELD_END).concat(ENTRY_END),
  );
  return encodeURIComponent(entries.join(""));
}

/** The form that Nacos's forerunner had, still sent to clients that do not ask to be held. */
export function encodeChangesPlainly(changed: readonly ConfigName[]): string {
  return changed.map(({ dataId, group }) => `${dataId}:${group};`).join("");
}
