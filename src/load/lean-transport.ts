import { EventEmitter } from "node:events";
import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from "node:http2";
import { ClientError, timedOut } from "../client/errors.js";
import { type Carrier, type MessageStream, WINDOW_BYTES } from "../client/transport.js";
import { PREFIX_BYTES } from "../wire/frame.js";

function frame(message: Buffer): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  framed[0] = 0;
  framed.writeUInt32BE(message.length, 1);
  message.copy(framed, PREFIX_BYTES);
  return framed;
}

function readMessages(stream: ClientHttp2Stream, onMessage: (message: Buffer) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = PREFIX_BYTES;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks, held);
    for (;;) {
      needed = PREFIX_BYTES + (bytes.length < PREFIX_BYTES ? 0 : bytes.readUInt32BE(1));
      if (bytes.length < needed) break;
      onMessage(bytes.subarray(PREFIX_BYTES, needed));
      bytes = bytes.subarray(needed);
    }
    held = bytes.length;
    chunks = held > 0 ? [bytes] : [];
  });
}

/** The server reset the stream in the way that promises that nothing was done. SDKs retry on it. */
export class ShedError extends ClientError {
  constructor(message: string) {
    super("unreachable", message);
  }
}

/**
 * gRPC straight on `node:http2`. A grpc-js client spends more on a call than a server does, and far more on
 * opening a channel, so a generator built on it would mostly measure itself.
 */
export class LeanTransport implements Carrier {
  readonly closed: Promise<void>;
  localIp: string | undefined;
  readonly #session: ClientHttp2Session;
  #lastError = "";

  constructor(readonly target: string) {
    this.#session = connect(`http://${target}`, {
      settings: { initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 1024,
    });
    this.#session.on("connect", (session, socket) => {
      this.localIp = socket.localAddress;
      session.setLocalWindowSize(WINDOW_BYTES);
    });
    this.#session.on("error", this.#noteError);
    this.closed = new Promise((resolve) => this.#session.once("close", resolve));
  }

  call(path: string, request: Buffer, timeoutMs: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const stream = this.#request(path);
      const timer = setTimeout(() => {
        reject(timedOut(this.target, timeoutMs));
        stream.close(constants.NGHTTP2_CANCEL);
      }, timeoutMs);
      let answered = false;
      let why = "";
      readMessages(stream, (reply) => {
        answered = true;
        resolve(reply);
      });
      // A call that fails outright has its status in the response's headers.
      stream.on("response", (headers) => {
        if (headers["grpc-status"]) why = `status ${headers["grpc-status"]} ${headers["grpc-message"]}`;
      });
      stream.on("close", () => {
        clearTimeout(timer);
        if (answered) return;
        const isShed = stream.rstCode === constants.NGHTTP2_REFUSED_STREAM && !this.#isOver;
        reject(isShed ? new ShedError(`${this.target} turned the call away unread`) : this.#failure(why));
      });
      stream.end(frame(request));
    });
  }

  openStream({ path }: { path: string }): MessageStream {
    const stream = this.#request(path);
    const messages = new EventEmitter();
    readMessages(stream, (message) => messages.emit("data", message));
    for (const event of ["end", "close"]) stream.on(event, () => messages.emit("end"));
    return Object.assign(messages, { write: (message: Buffer) => stream.write(frame(message)) });
  }

  /** Later, as the caller may be answering a reply, and Node.js corrupts its heap if a session ends in mid-read. */
  close(): void {
    setImmediate(() => this.#session.destroy());
  }

  get #isOver(): boolean {
    return this.#session.closed || this.#session.destroyed;
  }

  readonly #noteError = (error: Error): void => {
    this.#lastError = error.message;
  };

  #request(path: string): ClientHttp2Stream {
    if (this.#isOver) throw this.#failure("");
    return this.#session
      .request({ ":method": "POST", ":path": path, "content-type": "application/grpc", te: "trailers" })
      .on("error", this.#noteError);
  }

  #failure(why: string): ClientError {
    if (!this.localIp)
      return new ClientError("unreachable", `cannot reach ${this.target}: ${this.#lastError}`);
    if (this.#isOver) return new ClientError("closed", `the connection to ${this.target} has closed`);
    return new ClientError(
      "transport",
      `${this.target} ended the call unanswered: ${why || this.#lastError}`,
    );
  }
}
