import type { ServerHttp2Stream } from "node:http2";
import type { ServerInterceptingCallInterface } from "@grpc/grpc-js";
import type { Frame } from "../../wire/frame.js";

import grpc = require("@grpc/grpc-js");

/*
 * Calls are served from an interceptor, through grpc-js's interface for them. A handler would be given
 * a new Node.js stream for every call, and could send only what grpc-js has first copied into new memory.
 */

const NO_METADATA = new grpc.Metadata();
const OK = { code: grpc.status.OK, details: "OK" };
const NOT_ONE_MESSAGE = { code: grpc.status.UNIMPLEMENTED, details: "this method takes exactly one message" };

/** One call of either kind. */
export abstract class Call extends grpc.ServerInterceptingCall {
  /** Private in grpc-js, and used only to write frames and to know the connection. */
  private readonly stream: ServerHttp2Stream;

  /** `call` must be the innermost, so there can be no other interceptor. */
  constructor(protected readonly call: ServerInterceptingCallInterface) {
    super(call);
    this.stream = (call as unknown as { stream: ServerHttp2Stream }).stream;
  }

  /** The same for all the calls of a connection. Undefined once the call has closed. */
  get connection(): object | undefined {
    return this.stream.session;
  }

  get isWritable(): boolean {
    return this.stream.writable;
  }

  /** `written` is called when the frame has left or never will, but not if the call was over already. */
  write({ chunks }: Frame, written?: () => void): void {
    const { stream } = this;
    if (!stream.writable) return;
    this.call.sendMetadata(NO_METADATA);
    stream.cork();
    for (let at = 0; at < chunks.length; at++)
      stream.write(chunks[at], at === chunks.length - 1 ? written : undefined);
    stream.uncork();
  }

  end(status: { code: grpc.status; details: string } = OK): void {
    this.call.sendStatus(status);
  }

  /** grpc-js passes the listener that leads to a handler, which is thus never called. */
  override start(): void {
    this.call.start(this);
  }

  onReceiveMetadata(): void {
    this.call.startRead();
  }

  abstract onReceiveMessage(message: Buffer): void;
  abstract onReceiveHalfClose(): void;
  /** The call has ended in any way, a good one included. After a deadline, what was written may still be queued. */
  abstract onCancel(): void;
}

export class UnaryCall extends Call {
  private request: Buffer | undefined;

  constructor(
    call: ServerInterceptingCallInterface,
    private readonly serve: (call: UnaryCall, request: Buffer) => void,
  ) {
    super(call);
  }

  onReceiveMessage(message: Buffer): void {
    if (this.request) {
      this.end(NOT_ONE_MESSAGE);
    } else {
      this.request = message;
      this.call.startRead();
    }
  }

  onReceiveHalfClose(): void {
    if (this.request) this.serve(this, this.request);
    else this.end(NOT_ONE_MESSAGE);
  }

  onCancel(): void {}
}

export interface StreamReader {
  read(message: Buffer): void;
  /** May be called twice. */
  ended(): void;
}

export class StreamCall extends Call {
  private reader: StreamReader | undefined;
  private isPaused = false;
  /** A message has been asked of grpc-js, or is about to be. */
  private isReading = true;

  constructor(
    call: ServerInterceptingCallInterface,
    private readonly serve: (call: StreamCall) => StreamReader | undefined,
  ) {
    super(call);
  }

  pause(): void {
    this.isPaused = true;
  }

  resume(): void {
    this.isPaused = false;
    this.readOn();
  }

  override onReceiveMetadata(): void {
    this.reader = this.serve(this);
    // The Rust SDK notices the loss of a stream only if it has had the headers, and a push may never come.
    if (this.reader) this.call.sendMetadata(NO_METADATA);
    super.onReceiveMetadata();
  }

  onReceiveMessage(message: Buffer): void {
    this.isReading = false;
    this.reader?.read(message);
    this.readOn();
  }

  onReceiveHalfClose(): void {
    this.reader?.ended();
    this.end();
  }

  onCancel(): void {
    this.reader?.ended();
    this.reader = undefined;
  }

  private readOn(): void {
    if (this.isPaused || this.isReading) return;
    this.isReading = true;
    // Later, as grpc-js hands over a waiting message at once, and thousands of them would overflow the stack.
    process.nextTick(() => this.call.startRead());
  }
}
