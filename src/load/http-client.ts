import { connect, type Socket } from "node:net";
import { parseAddress } from "../client/address.js";

export class HttpError extends Error {
  constructor(
    readonly status: number,
    body: Buffer,
  ) {
    super(`HTTP ${status}: ${JSON.stringify(body.toString("utf8", 0, 200))}`);
  }
}

interface Response {
  status: number;
  body: Buffer;
  closes: boolean;
}

interface Exchange {
  resolve(body: Buffer): void;
  reject(error: Error): void;
}

/** Returns nothing until the last chunk is there. */
function readChunks(bytes: Buffer, start: number): Buffer | undefined {
  const chunks: Buffer[] = [];
  for (let at = start; ; ) {
    const lineEnd = bytes.indexOf("\r\n", at);
    if (lineEnd < 0) return undefined;
    const size = Number.parseInt(bytes.toString("latin1", at, lineEnd), 16);
    if (!(size >= 0)) throw new Error("the server sent a malformed chunk");
    at = lineEnd + size + 4;
    if (at > bytes.length) return undefined;
    if (size === 0) return Buffer.concat(chunks);
    chunks.push(bytes.subarray(lineEnd + 2, at - 2));
  }
}

/** Returns nothing until the whole response is there. */
function readResponse(bytes: Buffer): Response | undefined {
  const headEnd = bytes.indexOf("\r\n\r\n");
  if (headEnd < 0) return undefined;
  const head = bytes.toString("latin1", 0, headEnd);
  const start = headEnd + 4;
  const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
  if (length !== undefined && bytes.length < start + Number(length)) return undefined;
  const body = length === undefined ? readChunks(bytes, start) : bytes.subarray(start);
  return body && { status: Number(head.slice(9, 12)), body, closes: /\nconnection: *close/i.test(head) };
}

/**
 * One keep-alive connection, with one request at a time. `node:http` spends several times as much on a
 * request as a quick server does, and a generator that shares the server's cores would measure itself.
 */
export class HttpClient {
  #socket: Socket | undefined;
  #received: Buffer | undefined;
  #exchange: Exchange | undefined;
  readonly #timer: NodeJS.Timeout;

  constructor(
    private readonly address: string,
    timeoutMs: number,
    /** Sent as a parameter, as the Java SDK does. */
    private readonly accessToken?: string,
  ) {
    const expire = (): void => {
      if (this.#exchange) this.#drop(new Error(`${address} did not answer within ${timeoutMs} ms`));
    };
    this.#timer = setTimeout(expire, timeoutMs).unref();
  }

  encode(
    method: "GET" | "POST" | "PUT" | "DELETE",
    path: string,
    parameters: Record<string, string>,
  ): Buffer {
    const { host, port } = parseAddress(this.address);
    const { accessToken } = this;
    const form = new URLSearchParams(accessToken ? { ...parameters, accessToken } : parameters).toString();
    const common = `HTTP/1.1\r\nHost: ${host}:${port}\r\nUser-Agent: muster-bench\r\n`;
    if (method === "GET" || method === "DELETE")
      return Buffer.from(`${method} ${path}?${form} ${common}\r\n`);
    const entity = `Content-Type: application/x-www-form-urlencoded\r\nContent-Length: ${form.length}\r\n`;
    return Buffer.from(`${method} ${path} ${common}${entity}\r\n${form}`);
  }

  /** Returns the body of a 200 response, and rejects for anything else. */
  readonly send = (request: Buffer): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      this.#exchange = { resolve, reject };
      this.#timer.refresh();
      this.#socket ??= this.#connect();
      this.#socket.write(request);
    });

  close(): void {
    clearTimeout(this.#timer);
    this.#drop(new Error("the client was closed"));
  }

  #connect(): Socket {
    const { host, port } = parseAddress(this.address);
    const socket = connect({ host: host.replace(/^\[|\]$/g, ""), port, noDelay: true });
    const lost = (error?: Error): void => {
      if (socket === this.#socket) this.#drop(error ?? new Error(`${this.address} closed the connection`));
    };
    return socket
      .on("data", (bytes: Buffer) => {
        try {
          this.#receive(bytes);
        } catch (error) {
          lost(error as Error);
        }
      })
      .on("error", lost)
      .on("end", lost);
  }

  #receive(bytes: Buffer): void {
    this.#received = this.#received ? Buffer.concat([this.#received, bytes]) : bytes;
    const response = readResponse(this.#received);
    if (!response) return;
    const exchange = this.#exchange;
    this.#received = this.#exchange = undefined;
    // Nacos's Tomcat ends a connection after 100 requests.
    if (response.closes) this.#drop();
    if (response.status === 200) exchange?.resolve(response.body);
    else exchange?.reject(new HttpError(response.status, response.body));
  }

  #drop(error?: Error): void {
    this.#socket?.destroy();
    if (error) this.#exchange?.reject(error);
    this.#socket = this.#received = this.#exchange = undefined;
  }
}
