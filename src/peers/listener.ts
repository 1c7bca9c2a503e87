import { once } from "node:events";
import net from "node:net";
import tls from "node:tls";
import { Server, ServerCredentials, type ServerDuplexStream } from "@grpc/grpc-js";
import { ServerError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { Certificates, type PortTls } from "../base/tls.js";
import { type Frame, FrameStream, LINK_METHOD, LINK_OPTIONS } from "./frames.js";
import { type Credentials, greetDialer, HANDSHAKE_TIMEOUT_MS } from "./handshake.js";
import { Link } from "./link.js";

export interface ListenerOptions {
  host: string;
  port: number;
  /** Asked at each handshake. */
  credentials(): Credentials;
  /** Who takes the links of each channel. */
  channels: Record<string, (link: Link) => void>;
  log: Log;
  tls?: PortTls | undefined;
}

/** Past this many, the oldest goes: idle strangers cannot keep a peer out. */
export const MAX_UNPROVEN_CONNECTIONS = 64;
const WARNING_PERIOD_MS = 60_000;
const WARNINGS_PER_PERIOD = 20;

/** The cluster port. It owns the sockets, so that it can bound and cut those that prove nothing. */
export class PeerListener {
  private readonly tcp: net.Server;
  private readonly grpc = new Server({ ...LINK_OPTIONS, "grpc.max_concurrent_streams": 1 });
  private readonly injector = this.grpc.createConnectionInjector(ServerCredentials.createInsecure());
  /** By remote address and port, as grpc-js names the peer of a call. */
  private readonly sockets = new Map<string, net.Socket>();
  /** Oldest first, each with its deadline. */
  private readonly unproven = new Map<net.Socket, NodeJS.Timeout>();
  private readonly warned = new Set<string>();
  private warnedSinceMs = 0;

  private constructor(
    private readonly options: ListenerOptions,
    certificates: Certificates | undefined,
  ) {
    const serve = (socket: net.Socket): void => this.injector.injectConnection(socket);
    this.tcp = certificates
      ? tls.createServer({ ...certificates.serverOptions, ALPNProtocols: ["h2"], noDelay: true }, serve)
      : net.createServer({ noDelay: true }, serve);
    this.tcp.prependListener("connection", (socket) => this.admit(socket));
    certificates?.keepServing(this.tcp as tls.Server, options.log);
    this.grpc.addService({ link: LINK_METHOD }, { link: this.greet.bind(this) });
  }

  static async open(options: ListenerOptions): Promise<PeerListener> {
    const { host, port, log } = options;
    const listener = new PeerListener(options, options.tls && (await Certificates.load(options.tls)));
    try {
      await once(listener.tcp.listen(port, host), "listening");
    } catch (cause) {
      const message = `cannot open the cluster port ${port} on ${host}: ${(cause as Error).message}`;
      throw new ServerError("cannot-start", message, { cause });
    }
    listener.tcp.on("error", (error) => log.warn({ reason: error.message }, "could not accept a peer"));
    return listener;
  }

  get port(): number {
    return (this.tcp.address() as net.AddressInfo).port;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.tcp.close(resolve));
    for (const socket of this.sockets.values()) socket.destroy();
    this.grpc.forceShutdown();
    await closed;
  }

  private admit(socket: net.Socket): void {
    const name = `${socket.remoteAddress}:${socket.remotePort}`;
    this.sockets.set(name, socket);
    this.unproven.set(
      socket,
      setTimeout(() => socket.destroy(), HANDSHAKE_TIMEOUT_MS),
    );
    socket.once("close", () => {
      if (this.sockets.get(name) === socket) this.sockets.delete(name);
      this.endProbation(socket);
    });
    if (this.unproven.size > MAX_UNPROVEN_CONNECTIONS) {
      const oldest = this.unproven.keys().next().value as net.Socket;
      this.endProbation(oldest);
      oldest.destroy();
    }
  }

  private endProbation(socket: net.Socket): void {
    clearTimeout(this.unproven.get(socket));
    this.unproven.delete(socket);
  }

  private async greet(call: ServerDuplexStream<Frame, Frame>): Promise<void> {
    const { credentials, channels } = this.options;
    const socket = this.sockets.get(call.getPeer());
    const stream = new FrameStream(call, () => socket?.destroy());
    if (!socket) return;
    const from = socket.remoteAddress;
    let link: Link;
    try {
      link = new Link(stream, await greetDialer(stream, credentials, Object.keys(channels)));
    } catch (error) {
      // Ended and not cut, so that the refusal arrives. The socket's deadline still stands.
      call.end();
      if (error instanceof ServerError) this.warn(from, error.message);
      return;
    }
    this.endProbation(socket);
    channels[link.channel]?.(link);
  }

  /** A refused node keeps trying, and must not fill the log. */
  private warn(from: string | undefined, reason: string): void {
    if (performance.now() - this.warnedSinceMs > WARNING_PERIOD_MS) {
      this.warnedSinceMs = performance.now();
      this.warned.clear();
    }
    const warning = `${from} ${reason}`;
    if (this.warned.has(warning) || this.warned.size >= WARNINGS_PER_PERIOD) return;
    this.warned.add(warning);
    this.options.log.warn({ from, reason }, "refused a connection to the cluster port");
  }
}
