import type { ServedVersion } from "../../model/config.js";
import { pollConfigs, queryConfig } from "../../operations/config-clients.js";
import type { ServedConfig } from "../../operations/config-copies.js";
import { publishConfig, removeConfig } from "../../operations/config-writes.js";
import { decodeListens, encodeChanges, encodeChangesPlainly } from "../../wire/long-poll.js";
import type { Call } from "./call.js";
import { authorIn, configAnd, configIn, publishInput, SPELLING } from "./config-parameters.js";
import { badParameter, errorEnvelope } from "./failures.js";
import { HTTP_LIMITS } from "./limits.js";
import { ENVELOPE_OPENING, JSON_TEXT, Reply, TEXT } from "./reply.js";
import { type Route, under } from "./route.js";

/* What applications and release scripts do with configs. */

const CONFIG = ["/v1/cs/configs", "/v2/cs/config", "/v3/admin/cs/config"];

const NO_CACHE = ["Cache-Control", "no-cache,no-store"];
const ABSENT_TEXT = "config data not exist";
const ABSENT = new Reply(TEXT, `${ABSENT_TEXT}\n`, 404);
const UNCHANGED = new Reply(TEXT, "", 200, NO_CACHE);

/** A poll is answered this much before its client gives up. */
const POLL_MARGIN_MS = 500;
const HOLD_MS = { least: 1000, most: 300_000 };

const contentReplies = new WeakMap<Buffer, { version: ServedVersion; reply: Reply }>();

function contentHeaders({ md5, type, modifiedMs, encryptedDataKey, gray }: ServedVersion): string[] {
  const headers = [...NO_CACHE, "Content-MD5", md5, "Config-Type", type];
  headers.push("Last-Modified", new Date(modifiedMs).toUTCString());
  if (encryptedDataKey) {
    headers.push(
      "Encrypted-Data-Key",
      encryptedDataKey.toWellFormed().replace(/[^ -~]+/g, encodeURIComponent),
    );
  }
  if (gray?.kind === "ips") headers.push("isBeta", "true");
  if (gray?.kind === "tag") headers.push("Vipserver-Tag", gray.tag);
  return headers;
}

function contentReply({ version, content }: ServedConfig): Reply {
  const held = contentReplies.get(content);
  if (held?.version === version) return held.reply;
  const reply = new Reply(TEXT, content, 200, contentHeaders(version));
  contentReplies.set(content, { version, reply });
  return reply;
}

function query(call: Call): Promise<ServedConfig | undefined> {
  const { namespace, group, dataId } = configIn(call);
  return call.run(queryConfig, { namespace, group, dataId, tag: call.text("tag") });
}

function holdMsOf(call: Call, timeout: string): number {
  if (!/^\d+$/.test(timeout)) throw badParameter("Long-Pulling-Timeout", "must be a number of milliseconds");
  if (call.header("long-pulling-timeout-no-hangup")?.toLowerCase() === "true") return 0;
  return Math.min(HOLD_MS.most, Math.max(HOLD_MS.least, Number(timeout) - POLL_MARGIN_MS));
}

async function poll(call: Call): Promise<Reply> {
  const timeout = call.header("long-pulling-timeout");
  const held = await call.run(pollConfigs, {
    listens: decodeListens(call.parameter("Listening-Configs") as string),
    holdMs: timeout === undefined ? 0 : holdMsOf(call, timeout),
  });
  if (call.response.destroyed) held.end();
  else call.response.once("close", held.end);
  const changed = await held.changed;
  if (changed.length === 0) return UNCHANGED;
  const changes = encodeChanges(changed);
  const inHeaders = [
    "Probe-Modify-Response",
    encodeChangesPlainly(changed),
    "Probe-Modify-Response-New",
    changes,
  ];
  return new Reply(TEXT, `${changes}\n`, 200, timeout === undefined ? [...NO_CACHE, ...inHeaders] : NO_CACHE);
}

export const CONFIG_ROUTES: Route[] = [
  {
    at: ["GET /v1/cs/configs"],
    summary: "Read a config",
    takes: configAnd("tag"),
    async serve(call) {
      const served = await query(call);
      return served ? contentReply(served) : ABSENT;
    },
  },
  {
    at: ["GET /v2/cs/config"],
    summary: "Read a config",
    takes: configAnd("tag"),
    async serve(call) {
      const served = await query(call);
      if (!served) return errorEnvelope("notFound", ABSENT_TEXT, 404);
      const body = `${ENVELOPE_OPENING}${JSON.stringify(served.content.toString())}}`;
      return new Reply(JSON_TEXT, body, 200, contentHeaders(served.version));
    },
  },
  {
    at: ["GET /v3/client/cs/config"],
    summary: "Read a config",
    takes: configAnd("tag"),
    async serve(call) {
      const served = await query(call);
      if (!served) return errorEnvelope("notFound", null);
      const { md5, type, modifiedMs, encryptedDataKey, gray } = served.version;
      return {
        resultCode: 200,
        errorCode: 0,
        success: true,
        content: served.content.toString(),
        md5,
        contentType: type,
        lastModified: modifiedMs,
        encryptedDataKey: encryptedDataKey || null,
        beta: gray?.kind === "ips",
        tag: gray?.kind === "tag" ? gray.tag : null,
      };
    },
  },
  {
    at: under(CONFIG, "POST"),
    summary: "Publish a config, or with `betaIps` or `tag` a gray version of it",
    takes: (version) => {
      const { configTags, srcUser } = SPELLING[version];
      const details = `type appName desc ${configTags} ${srcUser} use effect schema encryptedDataKey`;
      return configAnd(`content* ${details} tag betaIps casMd5 ifAbsent`)(version);
    },
    maxBodyBytes: HTTP_LIMITS.largeBodyBytes,
    failures: { conflict: [500, "conflict"] },
    serve: (call) => call.run(publishConfig, publishInput(call)).then(() => true),
  },
  {
    at: under(CONFIG, "DELETE"),
    summary: "Delete a config, or with `tag` one gray version",
    takes: configAnd("tag"),
    async serve(call) {
      const tag = call.text("tag");
      const gray = call.boolean("beta") ? "beta" : tag && `tag_${tag}`;
      await call.run(removeConfig, { ...configIn(call), gray, srcUser: authorIn(call) });
      return true;
    },
  },
  {
    at: ["POST /v1/cs/configs/listener"],
    summary: "Wait until one of the listed configs changes",
    takes: "Listening-Configs*",
    serve(call) {
      const bytes = call.request.rawHeaders.reduce((sum, text) => sum + text.length, call.bytes);
      return call.site.heldRequests.hold(bytes, () => poll(call));
    },
  },
];
