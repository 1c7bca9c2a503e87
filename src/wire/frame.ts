import protobuf = require("protobufjs");

/** Part of a JSON body: text, or UTF-8 that is already encoded and will not change. */
export type Piece = string | Uint8Array;

/** A Payload that has yet to be encoded. */
export interface Outgoing {
  type: string;
  body: readonly Piece[];
}

/** A Payload as a gRPC message, prefix included. It can be written to any number of calls. */
export interface Frame {
  readonly chunks: readonly Uint8Array[];
  readonly bytes: number;
}

/** A gRPC message follows a compression flag and its length. */
export const PREFIX_BYTES = 5;

/** Field 2 holds both `Payload.metadata` and `Body.value`; field 3 both `Payload.body` and `Metadata.type`. */
const FIELD_2 = (2 << 3) | 2;
const FIELD_3 = (3 << 3) | 2;
/** A copy this large would mostly not fit Node's pool of buffers, and new memory costs more than sending does. */
const SHARED_BYTES = 2048;

function varintBytes(value: number): number {
  return Math.ceil((32 - Math.clz32(value | 1)) / 7);
}

function isShared(piece: Piece): boolean {
  return typeof piece !== "string" && piece.length >= SHARED_BYTES;
}

/** A host list or a config is not copied: it becomes a chunk of its own. */
export function frameOf({ type, body }: Outgoing): Frame {
  let bodyBytes = 0;
  let sharedBytes = 0;
  for (const piece of body) {
    bodyBytes += Buffer.byteLength(piece);
    if (isShared(piece)) sharedBytes += piece.length;
  }
  const head = protobuf.Writer.create().uint32(FIELD_2).fork().uint32(FIELD_3).string(type).ldelim();
  head
    .uint32(FIELD_3)
    .uint32(1 + varintBytes(bodyBytes) + bodyBytes)
    .uint32(FIELD_2)
    .uint32(bodyBytes);

  let at = PREFIX_BYTES + head.pos;
  const bytes = at + bodyBytes;
  const own = Buffer.allocUnsafe(bytes - sharedBytes);
  own[0] = 0;
  own.writeUInt32BE(bytes - PREFIX_BYTES, 1);
  head.finishInto(own, PREFIX_BYTES);
  const chunks: Uint8Array[] = [];
  let from = 0;
  for (const piece of body) {
    if (typeof piece === "string") {
      at += own.write(piece, at);
    } else if (isShared(piece)) {
      chunks.push(own.subarray(from, at), piece);
      from = at;
    } else {
      own.set(piece, at);
      at += piece.length;
    }
  }
  if (from < at) chunks.push(from === 0 ? own : own.subarray(from));
  return { chunks, bytes };
}
