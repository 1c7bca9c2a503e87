import { randomBytes } from "node:crypto";
import { open, readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { Reply, TEXT } from "./reply.js";
import { turnOf } from "./turn.js";

/*
 * The web console's files. They hold no data, so anybody may have them, also by a link from another
 * site. They are read at each request: a node whose console nobody opens spends nothing on it.
 */

const BUILT = fileURLToPath(new URL("../../../console", import.meta.url));
/** The build leaves this wherever the page needs the nonce. */
const NONCE_MARK = "{{nonce}}";
const ASSET = /^\/assets\/\w[\w.-]{0,127}$/;
const TYPES: Record<string, string> = {
  ".js": "text/javascript;charset=UTF-8",
  ".css": "text/css;charset=UTF-8",
  ".svg": "image/svg+xml",
};
/** The build compresses each asset in these ways. The smaller comes first. */
const ENCODINGS = [
  { name: "br", suffix: ".br" },
  { name: "gzip", suffix: ".gz" },
];

const NOT_BUILT = new Reply(
  TEXT,
  "The console was not built with this node. Run `npm run build`, then load this page again.\n",
  404,
);
const NO_ASSET = new Reply(TEXT, "The console has no such file. Load its page again.\n", 404);
const ONLY_READ = new Reply(TEXT, "The console's files take only GET.\n", 405, ["Allow", "GET, HEAD"]);
const UNREADABLE = new Reply(TEXT, "The console's files cannot be read.\n", 500);

/** `path` is below the context path. Views are told apart after the "#", so none can shadow a route of the API. */
export function isConsolePath(path: string): boolean {
  return path === "/" || path === "/index.html" || path.startsWith("/assets/");
}

function send(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, headers).end(body);
}

/** Leads from `/`, or from the context path without its slash. Relative, as a proxy may have put a prefix before both. */
export function leadToConsole(response: ServerResponse, from: string, contextPath: string): void {
  const location = `.${contextPath.slice(from.lastIndexOf("/"))}/`;
  send(response, new Reply(TEXT, "", 302, ["Location", location]));
}

/** The components and the editor write style elements, which the nonce admits. It admits no script. */
function policyWith(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

async function sendPage(response: ServerResponse, directory: string): Promise<void> {
  const nonce = randomBytes(16).toString("base64");
  const page = (await readFile(join(directory, "index.html"), "utf8")).replaceAll(NONCE_MARK, nonce);
  const headers = Object.entries({
    "Content-Security-Policy": policyWith(nonce),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
  });
  send(response, new Reply("text/html;charset=UTF-8", page, 200, headers.flat()));
}

function accepts({ headers }: IncomingMessage, encoding: string): boolean {
  return (headers["accept-encoding"] ?? "").split(",").some((item) => {
    const [name, quality = "q=1"] = item.split(";").map((part) => part.trim().toLowerCase());
    return name === encoding && Number(quality.slice("q=".length)) > 0;
  });
}

async function sendAsset(request: IncomingMessage, response: ServerResponse, file: string): Promise<void> {
  const encoding = ENCODINGS.find(({ name }) => accepts(request, name));
  await turnOf(response);
  const handle = await open(file + (encoding?.suffix ?? ""));
  try {
    response.writeHead(200, {
      "Content-Type": TYPES[extname(file)],
      "Content-Length": (await handle.stat()).size,
      ...(encoding && { "Content-Encoding": encoding.name }),
      // An asset's name holds a hash of its content.
      "Cache-Control": "public, max-age=31536000, immutable",
      Vary: "Accept-Encoding",
      "X-Content-Type-Options": "nosniff",
    });
    await pipeline(handle.createReadStream(), response);
  } finally {
    await handle.close();
  }
}

export function serveConsole(
  request: IncomingMessage,
  response: ServerResponse,
  path: string,
  directory: string = BUILT,
): void {
  const isAsset = path.startsWith("/assets/");
  const fail = ({ code }: NodeJS.ErrnoException): void => {
    if (response.headersSent) response.destroy();
    else if (code !== "ENOENT") send(response, UNREADABLE);
    else send(response, isAsset ? NO_ASSET : NOT_BUILT);
  };
  if (request.method !== "GET" && request.method !== "HEAD") send(response, ONLY_READ);
  else if (!isAsset) sendPage(response, directory).catch(fail);
  else if (ASSET.test(path) && TYPES[extname(path)])
    sendAsset(request, response, join(directory, path)).catch(fail);
  else send(response, NO_ASSET);
}
