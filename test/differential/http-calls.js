import { once } from "node:events";
import { request } from "node:http";
import { buffer } from "node:stream/consumers";
import { unzip, zip } from "#src/wire/archive-zip.js";

const TIMEOUT_MS = 60_000;

/** The headers that some client reads. */
const HEADERS = [
  "content-md5",
  "config-type",
  "encrypted-data-key",
  "isbeta",
  "vipserver-tag",
  "probe-modify-response",
  "probe-modify-response-new",
];

async function bodyOf({ json, files, form, with: parameters }) {
  if (json) return ["application/json", JSON.stringify(json)];
  if (form)
    return ["application/x-www-form-urlencoded;charset=UTF-8", String(new URLSearchParams(parameters))];
  if (!files) return [];
  const archive = await zip(
    Object.entries(files).map(([name, text]) => ({ name, content: Buffer.from(text) })),
  );
  const fields = new FormData();
  fields.set("file", new Blob([archive]), "configs.zip");
  const encoded = new Response(fields);
  return [encoded.headers.get("content-type"), await buffer(encoded.body)];
}

/** Nacos labels some plain text as JSON, so the bytes decide. */
async function contentOf(bytes) {
  const text = String(bytes);
  if (!text.startsWith("PK")) return /^[[{]/.test(text) ? JSON.parse(text) : text;
  return {
    files: Object.fromEntries((await unzip(bytes)).map(({ name, content }) => [name, String(content)])),
  };
}

/** Nacos sends some error codes as the status. Below 200 nothing follows, and above 999 it is not HTTP. */
async function responseTo(sent) {
  try {
    const [response] = await Promise.race([once(sent, "response"), once(sent, "information")]);
    if (response.statusCode >= 200) return response;
    sent.destroy();
  } catch (error) {
    if (error.code !== "HPE_INVALID_STATUS") throw error;
  }
}

/**
 * Yields the status, the body as JSON, text or an unpacked archive, and the headers that matter. It does
 * without `fetch`, which costs more than the server's own work.
 */
export async function callHttp({ address }, step, token) {
  const [method, path] = step.call.replace(/{(\w+)}/g, (_, name) => step.with[name]).split(" ");
  const url = new URL(`http://${address}/nacos${path}`);
  if (!step.form) for (const [name, value] of Object.entries(step.with)) url.searchParams.append(name, value);
  const [type, body] = await bodyOf(step);
  const sent = request(url, { method, headers: step.headers, timeout: TIMEOUT_MS });
  if (token) sent.setHeader("Authorization", `Bearer ${token}`);
  if (type) sent.setHeader("Content-Type", type);
  sent.on("timeout", () => sent.destroy(new Error(`${address} did not answer ${JSON.stringify(step)}`)));
  sent.end(body);
  const response = await responseTo(sent);
  if (!response) return { status: 0, body: "" };
  const shown = Object.entries(response.headers).filter(([name]) => HEADERS.includes(name));
  return {
    status: response.statusCode,
    body: await contentOf(await buffer(response)),
    headers: shown.length > 0 ? Object.fromEntries(shown) : undefined,
  };
}
