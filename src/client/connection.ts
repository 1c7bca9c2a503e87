import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { GRPC_PORT_OFFSET } from "../model/ports.js";
import { DELTAS } from "../wire/delta.js";
import type { JsonObject } from "../wire/json-body.js";
import { LANE } from "../wire/lane.js";
import { decodePayload, SDK_METHODS } from "../wire/payload.js";
import { parseAddress } from "./address.js";
import { DeltaBases } from "./deltas.js";
import { ClientError, NOT_SET_UP } from "./errors.js";
import { Lane } from "./lane.js";
import {
  bodyOf,
  decodeMessage,
  encodeBody,
  encodeMessage,
  type Message,
  parseMessage,
  RESULT_OK,
} from "./messages.js";
import type { TlsOptions } from "./options.js";
import { type Carrier, type MessageStream, Transport } from "./transport.js";
import { abortable } from "./waiting.js";

export interface ConnectionOptions {
  /** Nacos lets only a `naming` connection, the default, register and subscribe. */
  module?: "naming" | "config" | "lock";
  labels?: Record<string, string>;
  /** `null` sends no table, as SDKs from before ability negotiation do. */
  abilities?: Record<string, boolean> | null;
  /** Uses the stream lane and deltas if the server offers them. Requests and pushes look the same either way. */
  lane?: boolean;
  tenant?: string;
  clientVersion?: string;
  /** What the server takes for this client's address. Defaults to the socket's own. */
  clientIp?: string;
  /** Sent with every request. */
  headers?: Record<string, string>;
  /** Defaults to the address's port plus 1000. */
  grpcPort?: number;
  /** For each step of opening, and the default for requests. */
  timeoutMs?: number;
  /** After this long without a word from the server, check its health. 0 never checks. */
  idleMs?: number;
  /** Leaves every push, detection and reset included, to be acknowledged by a `push` listener. */
  manualAcks?: boolean;
  tls?: TlsOptions | undefined;
  /** Gives up opening. It has no effect on a connection that has opened. */
  signal?: AbortSignal;
  /** Stands in for grpc-js. */
  carrier?: new (
    target: string,
    tls?: TlsOptions,
  ) => Carrier;
}

export interface RequestOptions {
  headers?: Record<string, string>;
  timeoutMs?: number;
}

export interface Push<Body = JsonObject> extends Message<Body> {
  /** Sends the ack, with any fields added or replaced. Only the first call counts. */
  ack(fields?: JsonObject): void;
}

export type CloseReason = "closed-by-client" | "closed-by-server" | "unresponsive" | "protocol";

interface ConnectionEvents {
  /** Every push but the setup's ack. Unless acks are manual, it is acknowledged once the listeners return. */
  push: [push: Push];
  /** The server asks this client to move, perhaps to a given `host:port`. The connection stays open. */
  reset: [address: string | undefined];
  setupAck: [];
  close: [reason: CloseReason];
}

const DEFAULT_TIMEOUT_MS = 3000;
const DEFAULT_IDLE_MS = 5000;
const HEALTH_CHECK_ATTEMPTS = 3;
const SETUP_POLL_MS = 10;
const LANE_ABILITIES = { [LANE.ability]: true, [DELTAS.ability]: true };
/** A longer request goes as a call of its own: past the server's limit it then fails alone, not with the stream. */
const LANE_REQUEST_BYTES = 1024 * 1024;

/** One session with a Nacos-compatible server. Once closed it stays closed: reconnecting is the owner's job. */
export class Connection extends EventEmitter<ConnectionEvents> {
  /** The server's name for this connection. */
  id = "";
  /** Empty unless abilities were negotiated. */
  serverAbilities: Record<string, boolean> = {};
  /** Present if it was asked for and the server offers it. */
  lane: Lane | undefined;
  /** Resolves, never rejects, once the socket has closed. */
  readonly closed: Promise<CloseReason>;

  readonly #transport: Carrier;
  readonly #options: ConnectionOptions;
  readonly #timeoutMs: number;
  #bases: DeltaBases | undefined;
  #clientIp: string | undefined;
  #stream: MessageStream | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #closeReason: CloseReason | undefined;

  /** `address` is `host:port` of the server's HTTP port. Resolves when the server has taken the setup. */
  static async open(address: string, options: ConnectionOptions = {}): Promise<Connection> {
    options.signal?.throwIfAborted();
    const connection = new Connection(address, options);
    try {
      await abortable(connection.#setUp(), options.signal);
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  private constructor(
    readonly address: string,
    options: ConnectionOptions,
  ) {
    super();
    const { host, port } = parseAddress(address);
    this.#options = options;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#transport = new (options.carrier ?? Transport)(
      `${host}:${options.grpcPort ?? port + GRPC_PORT_OFFSET}`,
      options.tls,
    );
    this.closed = this.#transport.closed.then(() => {
      const reason = this.#end("closed-by-server");
      this.emit("close", reason);
      return reason;
    });
  }

  get isOpen(): boolean {
    return this.#closeReason === undefined;
  }

  /** Returns the reply's body. Throws a `ClientError` if the server reports a failure. */
  async request<Body = JsonObject>(type: string, body: object = {}, options?: RequestOptions): Promise<Body> {
    return bodyOf<Body>(await this.send(type, body, options));
  }

  /** Returns whatever the server answers, failures included. A Buffer is sent as the body unchanged. */
  async send(type: string, body: object = {}, options: RequestOptions = {}): Promise<Message> {
    const { headers, timeoutMs = this.#timeoutMs } = options;
    const json = encodeBody(body);
    const reply =
      this.lane && json.length <= LANE_REQUEST_BYTES
        ? parseMessage(
            await this.lane.exchange(type, json, { ...this.#options.headers, ...headers }, timeoutMs),
          )
        : decodeMessage(await this.exchange(this.encode(type, json, headers), timeoutMs));
    if (type === "SubscribeServiceRequest") this.#bases?.forgetIfCancelled(body as JsonObject);
    return reply;
  }

  /** Encodes a request once, for any number of `exchange` calls. */
  encode(type: string, body: object, headers?: Record<string, string>): Buffer {
    return encodeMessage(type, body, { ...this.#options.headers, ...headers }, this.#clientIp);
  }

  /** Sends one encoded Payload and returns the encoded reply. */
  async exchange(payload: Buffer, timeoutMs: number = this.#timeoutMs): Promise<Buffer> {
    const reply = await this.#transport.call(SDK_METHODS.request.path, payload, timeoutMs);
    this.#idleTimer?.refresh();
    return reply;
  }

  /** The server drops this connection's instances and subscriptions. Requests in flight fail as `closed`. */
  async close(): Promise<void> {
    this.#end("closed-by-client");
    await this.closed;
  }

  async #setUp(): Promise<void> {
    const { module = "naming", abilities = {}, idleMs = DEFAULT_IDLE_MS, ...options } = this.#options;
    const check = await this.request<{ connectionId: string; supportAbilityNegotiation?: boolean }>(
      "ServerCheckRequest",
    );
    this.id = check.connectionId;
    this.#clientIp = options.clientIp ?? this.#transport.localIp;

    this.#stream = this.#transport.openStream(SDK_METHODS.requestBiStream);
    this.#stream.on("data", (bytes: Buffer) => this.#receive(bytes));
    // Without its stream a connection gets no pushes, so it is as good as lost.
    for (const event of ["end", "error"]) this.#stream.on(event, () => this.#end("closed-by-server"));
    this.#stream.write(
      this.encode("ConnectionSetupRequest", {
        clientVersion: options.clientVersion ?? "Nacos-Muster-Client:v2.5.1",
        tenant: options.tenant ?? "",
        labels: { source: "sdk", module, ...options.labels },
        abilityTable: abilities ? { ...abilities, ...(options.lane && LANE_ABILITIES) } : undefined,
      }),
    );
    await (abilities && check.supportAbilityNegotiation ? this.#awaitSetupAck() : this.#pollUntilSetUp());
    if (idleMs > 0 && this.isOpen) this.#idleTimer = setTimeout(() => this.#checkHealth(), idleMs);
  }

  async #awaitSetupAck(): Promise<void> {
    const timer = setTimeout(() => this.#end("unresponsive"), this.#timeoutMs);
    await Promise.race([once(this, "setupAck"), this.closed]);
    clearTimeout(timer);
    if (this.isOpen) return;
    const code = this.#closeReason === "unresponsive" ? "timeout" : "closed";
    throw new ClientError(code, `${this.#transport.target} did not accept the connection's setup`);
  }

  /** With no ack to wait for, the sign that the setup has arrived is a health check that passes. */
  async #pollUntilSetUp(): Promise<void> {
    const deadline = performance.now() + this.#timeoutMs;
    for (let pauseMs = SETUP_POLL_MS; ; pauseMs *= 2) {
      const reply = await this.send("HealthCheckRequest");
      if (reply.body.errorCode !== NOT_SET_UP || performance.now() > deadline) return void bodyOf(reply);
      await sleep(pauseMs);
    }
  }

  async #checkHealth(): Promise<void> {
    for (let attempt = 0; attempt < HEALTH_CHECK_ATTEMPTS; attempt++) {
      const reply = await this.send("HealthCheckRequest").catch(() => undefined);
      if (reply?.body.resultCode === RESULT_OK) return;
    }
    this.#end("unresponsive");
  }

  #receive(bytes: Buffer): void {
    this.#idleTimer?.refresh();
    let message: Message | undefined;
    try {
      message = this.#read(bytes);
    } catch {
      this.#end("protocol");
    }
    if (!message) return;
    const { type, body } = message;
    if (type === "SetupAckRequest") {
      this.serverAbilities = (body.abilityTable ?? {}) as Record<string, boolean>;
      if (this.#options.lane && this.serverAbilities[LANE.ability] && this.#stream && this.isOpen) {
        this.lane ??= new Lane(this.#stream, this.#transport.target);
      }
      this.emit("setupAck");
      return;
    }
    const push = this.#toPush(message);
    this.emit("push", push);
    if (!this.#options.manualAcks) push.ack();
    if (type === "ConnectResetRequest") {
      this.emit(
        "reset",
        body.serverIp ? [body.serverIp, body.serverPort].filter(Boolean).join(":") : undefined,
      );
    }
  }

  /** Returns a push in its stock form, or nothing for a message that has been dealt with. */
  #read(bytes: Buffer): Message | undefined {
    const payload = decodePayload(bytes);
    if (this.lane && payload.type === LANE.replies) return void this.lane.receive(payload.body);
    const message = parseMessage(payload);
    if (!this.#options.lane || message.type !== DELTAS.push) return message;
    this.#bases ??= new DeltaBases();
    const body = this.#bases.expand(message.body);
    if (body) return { type: "NotifySubscriberRequest", body };
    this.#toPush(message).ack({ resultCode: 500, success: false, message: "the base is not held" });
    return undefined;
  }

  #toPush({ type, body }: Message): Push {
    let acked = false;
    const ack = (fields?: JsonObject): void => {
      if (acked || !this.isOpen) return;
      acked = true;
      const answer = {
        requestId: body.requestId,
        resultCode: RESULT_OK,
        errorCode: 0,
        success: true,
        ...fields,
      };
      this.#stream?.write(encodeMessage(type.replace(/Request$/, "Response"), answer));
    };
    return { type, body, ack };
  }

  /** The first reason given is the one reported. */
  #end(reason: CloseReason): CloseReason {
    this.#closeReason ??= reason;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = undefined;
    this.lane?.close();
    this.#transport.close();
    return this.#closeReason;
  }
}
