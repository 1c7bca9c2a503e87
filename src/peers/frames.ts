import type { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { ChannelOptions, MethodDefinition } from "@grpc/grpc-js";

import protobuf = require("protobufjs");

/** Small, as gRPC has one limit for strangers and peers alike. Larger batches go in pieces. */
export const MAX_FRAME_BYTES = 256 * 1024;

export interface Frame {
  hello: Uint8Array;
  challenge: Uint8Array;
  proofs: Uint8Array[];
  refusal: string;
  piece: Uint8Array;
}

export interface Hello {
  oldestVersion: number;
  newestVersion: number;
  nodeId: string;
  clusterId: string;
  address: string;
  recipientId: string;
  channel: string;
  challenge: Uint8Array;
}

const schema = protobuf.loadSync(fileURLToPath(new URL("../../../proto/cluster.proto", import.meta.url)));
const frameType = schema.lookupType("muster.Frame");
const helloType = schema.lookupType("muster.Hello");

const encodeFrame = (frame: Partial<Frame>): Buffer => frameType.encode(frame).finish() as Buffer;
const NO_BYTES = Buffer.alloc(0);

/** protobufjs gives a plain array for absent bytes, which `crypto` refuses. */
function decodeFrame(bytes: Buffer): Frame {
  const absent = { hello: NO_BYTES, challenge: NO_BYTES, proofs: [], refusal: "", piece: NO_BYTES };
  return Object.assign(absent, frameType.decode(bytes));
}

export const encodeHello = (hello: Partial<Hello>): Uint8Array => helloType.encode(hello).finish();
export const decodeHello = (bytes: Uint8Array): Hello => helloType.decode(bytes) as unknown as Hello;

export const LINK_METHOD: MethodDefinition<Frame, Frame> = {
  path: "/muster.Cluster/link",
  requestStream: true,
  responseStream: true,
  requestSerialize: encodeFrame,
  requestDeserialize: decodeFrame,
  responseSerialize: encodeFrame,
  responseDeserialize: decodeFrame,
};

/** For both ends. The pings find a peer that vanished without closing its socket. */
export const LINK_OPTIONS: ChannelOptions = {
  "grpc.enable_channelz": 0,
  "grpc.max_receive_message_length": MAX_FRAME_BYTES,
  "grpc.keepalive_time_ms": 1000,
  "grpc.keepalive_timeout_ms": 4000,
  "grpc-node.flow_control_window": 4 * MAX_FRAME_BYTES,
};

/** One call of the link method, seen from either end. */
export class FrameStream {
  private readonly frames: AsyncIterator<Frame>;

  constructor(
    private readonly call: Readable & { write(frame: Partial<Frame>, onWritten?: () => void): unknown },
    /** Drops the connection. A waiting `read` then rejects. */
    readonly cut: () => void,
  ) {
    // Errors reach the reader. Without a listener, one that came between two reads would be thrown.
    call.on("error", () => {});
    this.frames = call.iterator({ destroyOnReturn: false });
  }

  async read(): Promise<Frame> {
    const { done, value } = await this.frames.next();
    if (done) throw new Error("the peer hung up");
    return value;
  }

  write(frame: Partial<Frame>, onWritten?: () => void): void {
    this.call.write(frame, onWritten);
  }
}
