import { constants, type Http2Server, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { Server } from "@grpc/grpc-js";
import { LIMITS } from "../../base/limits.js";
import { PREFIX_BYTES } from "../../wire/frame.js";
import { SDK_METHODS } from "../../wire/payload.js";

/** Counted for each call beside its own bytes, for the objects that grpc-js makes for it. */
const CALL_BYTES = 16 * 1024;

/** Follows the messages of a stream, to tell how much has come of the one that is unfinished. */
class Framing {
  unfinishedBytes = 0;
  private length = 0;

  read(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      const inPrefix = this.unfinishedBytes < PREFIX_BYTES;
      if (inPrefix) this.length = this.unfinishedBytes === 0 ? 0 : this.length * 256 + chunk.readUInt8(at);
      const missing = PREFIX_BYTES + this.length - this.unfinishedBytes;
      const taken = inPrefix ? 1 : Math.min(missing, chunk.length - at);
      at += taken;
      this.unfinishedBytes = taken === missing ? 0 : this.unfinishedBytes + taken;
    }
  }
}

/**
 * Bounds what grpc-js holds of requests that have not all arrived, and so have shown no login. Past the
 * bound the oldest are refused: a heartbeat is whole within a moment, so it is never among them.
 */
export class ArrivingCalls {
  /** The bytes of each, oldest first. */
  private readonly calls = new Map<ServerHttp2Stream, number>();
  private readonly refused = new WeakSet<ServerHttp2Stream>();
  private readonly connectionsWithStream = new WeakSet<object>();
  private readonly maxBytes: number;
  private bytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = Math.max(maxBytes, 2 * LIMITS.messageBytes);
  }

  /** Call it once the server has its injector. grpc-js has no public way to a call's bytes before they are whole. */
  guard(grpc: Server): void {
    const { http2Servers } = grpc as unknown as { http2Servers: Map<Http2Server, unknown> };
    for (const server of http2Servers.keys())
      server.prependListener("stream", (stream, headers) => this.follow(stream, headers));
  }

  private follow(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    // No SDK compresses, and grpc-js would inflate a few kilobytes to a whole message, uncounted.
    const encoding = headers["grpc-encoding"];
    if (encoding && encoding !== "identity") headers["grpc-encoding"] = `${encoding} (turned off)`;

    const release = (): void => this.release(stream);
    const connection = stream.session as object;
    stream.on("close", release);
    if (
      headers[":path"] === SDK_METHODS.requestBiStream.path &&
      !this.connectionsWithStream.has(connection)
    ) {
      // Each connection keeps one stream open for good, which counts only while a message is under way.
      this.connectionsWithStream.add(connection);
      stream.on("close", () => this.connectionsWithStream.delete(connection));
      const framing = new Framing();
      stream.on("data", (chunk: Buffer) => {
        framing.read(chunk);
        if (framing.unfinishedBytes <= chunk.length) release();
        if (framing.unfinishedBytes > 0) this.hold(stream, framing.unfinishedBytes);
      });
    } else {
      let bytes = CALL_BYTES;
      this.hold(stream, bytes);
      stream.on("end", release).on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        this.hold(stream, bytes);
      });
    }
  }

  private hold(stream: ServerHttp2Stream, bytes: number): void {
    // What was buffered for a stream is still read after it has been refused, or has closed.
    if (stream.destroyed || this.refused.has(stream)) return;
    this.bytes += bytes - (this.calls.get(stream) ?? 0);
    this.calls.set(stream, bytes);
    while (this.bytes > this.maxBytes) this.refuse(this.calls.keys().next().value as ServerHttp2Stream);
  }

  private release(stream: ServerHttp2Stream): void {
    this.bytes -= this.calls.get(stream) ?? 0;
    this.calls.delete(stream);
  }

  /** Clients see UNAVAILABLE, and retry. */
  private refuse(stream: ServerHttp2Stream): void {
    this.release(stream);
    this.refused.add(stream);
    // Later, as nghttp2 may be in the middle of reading this stream.
    setImmediate(() => {
      stream.close(constants.NGHTTP2_REFUSED_STREAM);
      // Closing alone waits until the client reads.
      stream.destroy();
    });
  }
}
