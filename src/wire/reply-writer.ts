import protobuf from "protobufjs";

/** Part of a JSON body: text, or UTF-8 that is already encoded. */
export type Piece = string | Uint8Array;

/** A Payload that has yet to be encoded. */
export interface Outgoing {
  type: string;
  body: readonly Piece[];
}

/** Field 2 holds both `Payload.metadata` and `Body.value`; field 3 both `Payload.body` and `Metadata.type`. */
const FIELD_2 = (2 << 3) | 2;
const FIELD_3 = (3 << 3) | 2;
const SCRATCH_BYTES = 2 ** 20;

let scratch: Buffer | undefined;

function varintBytes(value: number): number {
  return Math.ceil((32 - Math.clz32(value | 1)) / 7);
}

/**
 * Encodes into memory that the next call overwrites, for grpc-js to copy into its frame at once.
 * A host list would otherwise be copied into two new buffers first, which costs more than sending it.
 */
export function writeReply({ type, body }: Outgoing): Buffer {
  let bodyBytes = 0;
  for (const piece of body) bodyBytes += Buffer.byteLength(piece);
  const head = protobuf.Writer.create().uint32(FIELD_2).fork().uint32(FIELD_3).string(type).ldelim();
  head
    .uint32(FIELD_3)
    .uint32(1 + varintBytes(bodyBytes) + bodyBytes)
    .uint32(FIELD_2)
    .uint32(bodyBytes);

  let at = head.pos;
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  const bytes = at + bodyBytes > SCRATCH_BYTES ? Buffer.allocUnsafe(at + bodyBytes) : scratch;
  head.finishInto(bytes);
  for (const piece of body) {
    if (typeof piece === "string") {
      at += bytes.write(piece, at);
    } else {
      bytes.set(piece, at);
      at += piece.length;
    }
  }
  return bytes.subarray(0, at);
}
