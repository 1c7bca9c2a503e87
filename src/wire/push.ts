import { type Frame, frameOf, type Piece } from "./frame.js";
import { closeObject } from "./json-body.js";

/** A request from server to client. An ack is matched within its connection, so many can share one push. */
export interface Push {
  readonly id: string;
  readonly frame: Frame;
}

export type PushModule = "naming" | "config" | "internal";

let lastPushId = 0;

/** `encodeBody` is given the fields that every push carries, as an unclosed JSON object. */
export function encodePushWith(
  type: string,
  module: PushModule,
  encodeBody: (opening: string) => Piece[],
): Push {
  const id = String(++lastPushId);
  // The Rust SDK cannot decode a push without `headers`.
  const body = encodeBody(`{"headers":{},"requestId":"${id}","module":"${module}"`);
  return { id, frame: frameOf({ type, body }) };
}

export function encodePush(type: string, module: PushModule, fields: object = {}): Push {
  return encodePushWith(type, module, (opening) => [closeObject(opening, fields)]);
}
