import type { IncomingMessage } from "node:http";
import { ServerError } from "../../base/errors.js";
import { HttpError } from "./failures.js";

/** Each chunk is a buffer of its own, and a client can send a body one byte at a time. */
const CHUNK_OVERHEAD_BYTES = 512;

/** Reads request bodies, and bounds the bytes of all those that are still arriving. */
export class Bodies {
  private arrivingBytes = 0;

  constructor(private readonly maxArrivingBytes: number) {}

  /** Calls back once, or never if the client goes away. The rest of a refused body is discarded. */
  read(request: IncomingMessage, maxBytes: number, done: (body: Buffer | ServerError) => void): void {
    if (Number(request.headers["content-length"]) > maxBytes) {
      done(tooLarge(maxBytes));
      return;
    }
    // Most bodies come with their headers, and need no listeners.
    if (request.complete && request.readableLength > 0) {
      done(request.read(request.readableLength));
      return;
    }
    let chunks: Buffer[] | undefined = [];
    let bytes = 0;
    const finish = (outcome?: Buffer | ServerError): void => {
      if (!chunks) return;
      this.arrivingBytes -= bytes + chunks.length * CHUNK_OVERHEAD_BYTES;
      chunks = undefined;
      if (outcome) done(outcome);
    };
    request.on("data", (chunk: Buffer) => {
      if (!chunks) return;
      chunks.push(chunk);
      bytes += chunk.length;
      this.arrivingBytes += chunk.length + CHUNK_OVERHEAD_BYTES;
      if (bytes > maxBytes) finish(tooLarge(maxBytes));
      // A body that comes in one piece waits for nothing, so slow uploads cannot shut heartbeats out.
      else if (chunks.length > 1 && this.arrivingBytes > this.maxArrivingBytes)
        finish(new ServerError("overloaded", "too many requests are arriving; retry shortly"));
    });
    request.on("end", () => finish(chunks?.length === 1 ? chunks[0] : Buffer.concat(chunks ?? [])));
    request.on("error", () => finish());
  }
}

function tooLarge(maxBytes: number): HttpError {
  return new HttpError([413, "invalid"], `the body is larger than ${maxBytes} bytes`);
}
