import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { connect } from "node:tls";
import {
  CallCredentials,
  Channel,
  ChannelCredentials,
  type ChannelOptions,
  Client,
  type ClientDuplexStream,
  connectivityState,
  type experimental,
  Metadata,
  type MethodDefinition,
  status,
} from "@grpc/grpc-js";
import { ClientError, timedOut } from "./errors.js";
import type { TlsOptions } from "./options.js";

export interface MessageStream {
  on(event: string, listener: (message: Buffer) => void): unknown;
  write(message: Buffer): unknown;
}

/** What a `Connection` needs of gRPC: calls and a stream of bytes, over one TCP connection. */
export interface Carrier {
  readonly target: string;
  readonly closed: Promise<void>;
  readonly localIp: string | undefined;
  call(path: string, request: Buffer, timeoutMs: number): Promise<Buffer>;
  /** The stream emits `data`, and `end` or `error`. */
  openStream(method: MethodDefinition<Buffer, Buffer>): MessageStream;
  close(): void;
}

/** The Java SDK's window. With the default 64 KiB, a long instance list waits for several round trips. */
export const WINDOW_BYTES = 1024 * 1024;

const CHANNEL_OPTIONS: ChannelOptions = {
  "grpc.use_local_subchannel_pool": 1,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  "grpc.service_config_disable_resolution": 1,
  "grpc.max_receive_message_length": 64 * 1024 * 1024,
  "grpc-node.flow_control_window": WINDOW_BYTES,
};

/** How grpc-js words HTTP/2's REFUSED_STREAM, by which a server promises that it has done nothing. */
const TURNED_AWAY = "Stream refused by server";

/** Not by grpc-js, which names the server in the handshake even by an IP address, and Node.js warns of that. */
async function secured(socket: Socket, target: string, tls: TlsOptions): Promise<Socket> {
  const host = target.replace(/^\[|\]?:\d+$/g, "");
  const servername = isIP(host) ? undefined : host;
  const secure = connect({ host, servername, ...(tls === true ? {} : tls), socket, ALPNProtocols: ["h2"] });
  await once(secure, "secureConnect");
  return secure;
}

/** Credentials are the one place where grpc-js shows its sockets. These let `admit` keep, wrap or refuse each. */
class SocketGate extends ChannelCredentials {
  constructor(
    private readonly admit: (socket: Socket) => Promise<Socket>,
    private readonly secure: boolean,
  ) {
    super();
  }

  _isSecure(): boolean {
    return this.secure;
  }

  _equals(other: ChannelCredentials): boolean {
    return other === this;
  }

  _createSecureConnector(): experimental.SecureConnector {
    return {
      waitForReady: () => Promise.resolve(),
      getCallCredentials: () => CallCredentials.createEmpty(),
      destroy: () => {},
      connect: async (socket) => ({ socket: await this.admit(socket), secure: this.secure }),
    };
  }
}

/**
 * gRPC over exactly one TCP connection. A Nacos server ties registrations and subscriptions to the
 * connection, so the sharing and reconnecting that gRPC does by default would lose them unnoticed.
 */
export class Transport implements Carrier {
  /** Resolves when the socket has closed, or on `close` if there never was one. */
  readonly closed: Promise<void>;
  readonly #channel: Channel;
  readonly #gate: SocketGate;
  #socket: Socket | undefined;
  #closing = false;
  #hasAnswered = false;
  #markClosed!: () => void;

  constructor(
    readonly target: string,
    tls?: TlsOptions,
  ) {
    this.#gate = new SocketGate((socket) => this.#admit(socket, tls), Boolean(tls));
    this.closed = new Promise((resolve) => {
      this.#markClosed = resolve;
    });
    this.#channel = new Channel(`dns:${target}`, this.#gate, CHANNEL_OPTIONS);
  }

  get localIp(): string | undefined {
    return this.#socket?.localAddress;
  }

  /** One unary call; the first connects. It is made on the channel, as `Client` takes a stack trace for each. */
  call(path: string, request: Buffer, timeoutMs: number): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      if (this.#closing) throw this.#failure(status.UNAVAILABLE, "");
      const call = this.#channel.createCall(path, Infinity, null, null, null);
      const timer = setTimeout(() => {
        reject(timedOut(this.target, timeoutMs));
        call.cancelWithStatus(status.CANCELLED, "timed out");
      }, timeoutMs);
      let reply: Buffer | undefined;
      call.start(new Metadata(), {
        onReceiveMetadata: () => {},
        onReceiveMessage: (message: Buffer) => {
          reply = message;
          this.#hasAnswered = true;
        },
        onReceiveStatus: ({ code, details }) => {
          clearTimeout(timer);
          if (reply) resolve(reply);
          else reject(this.#failure(code, details));
        },
      });
      call.startRead();
      call.sendMessageWithContext({}, request);
      call.halfClose();
    });
  }

  openStream(method: MethodDefinition<Buffer, Buffer>): ClientDuplexStream<Buffer, Buffer> {
    if (this.#closing) throw this.#failure(status.UNAVAILABLE, "");
    const client = new Client(this.target, this.#gate, { channelOverride: this.#channel });
    return client.makeBidiStreamRequest(method.path, method.requestSerialize, method.responseDeserialize);
  }

  /** Cuts the socket, as a graceful HTTP/2 close would wait on a frozen server for ever. */
  close(): void {
    if (this.#closing) return;
    this.#closing = true;
    this.#channel.close();
    if (this.#socket) this.#socket.destroy();
    else this.#markClosed();
  }

  async #admit(socket: Socket, tls: TlsOptions | undefined): Promise<Socket> {
    if (this.#socket || this.#closing) {
      socket.destroy();
      throw new Error("the connection was lost");
    }
    this.#socket = socket;
    socket.once("close", () => {
      this.close();
      this.#markClosed();
    });
    return tls ? secured(socket, this.target, tls) : socket;
  }

  #failure(code: status, details: string): ClientError {
    if (!this.#socket) return new ClientError("unreachable", `cannot reach ${this.target}: ${details}`);
    if (this.#socket.destroyed || this.#channel.getConnectivityState(false) !== connectivityState.READY) {
      // After a GOAWAY the socket may linger, but it takes no more calls.
      this.close();
      const when = this.#hasAnswered ? "" : " before any answer, as when the two ends differ on TLS";
      return new ClientError(
        "closed",
        `the connection to ${this.target} has closed${when}${details && `: ${details}`}`,
      );
    }
    if (code === status.UNAVAILABLE && details === TURNED_AWAY) {
      return new ClientError("unreachable", `${this.target} turned the call away unread`);
    }
    return new ClientError("transport", `${this.target} ended the call with ${status[code]}: ${details}`);
  }
}
