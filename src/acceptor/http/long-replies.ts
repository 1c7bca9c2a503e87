import { randomUUID } from "node:crypto";
import { slicesOf } from "../../base/slices.js";
import type { Call } from "./call.js";
import { replyOf } from "./reply.js";

export interface LongList<Item> {
  items: Iterable<Item>;
  shape(item: Item): unknown;
  /** Given where a single item can be large. */
  bytesOf?(item: Item): number;
  /** Puts the list in its place in the result. */
  around?(list: unknown): unknown;
}

/** Stands in for the list while the rest of the reply is encoded. */
const GAP = randomUUID();

/** Sends a result that holds a long list. Encoded in one go, it would keep the thread from all its other clients. */
export async function sendLongList<Item>(
  { response, version }: Call,
  { items, shape, bytesOf, around = (list: unknown): unknown => list }: LongList<Item>,
): Promise<void> {
  const { status, headers, body } = replyOf(around([GAP]), version);
  const [opening = "", closing = ""] = String(body).split(`"${GAP}"`);
  const pieces = [Buffer.from(opening)];
  for await (const slice of slicesOf(items, bytesOf)) {
    if (response.destroyed) return;
    const listed = JSON.stringify(slice.map((item) => shape(item))).slice(1, -1);
    pieces.push(Buffer.from(pieces.length > 1 ? `,${listed}` : listed));
  }
  pieces.push(Buffer.from(closing));
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  response.writeHead(status, headers.with(headers.indexOf("Content-Length") + 1, String(length)));
  response.cork();
  for (const piece of pieces) response.write(piece);
  response.end();
}
