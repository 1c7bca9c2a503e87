import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import { HTTP_LIMITS } from "./limits.js";

interface Progress {
  unanswered: number;
  /** The socket's count of bytes read, at the end of its last reply. */
  answeredBytes: number;
  /** That count, and the time, when a sweep last found the socket in use. */
  activeBytes: number;
  activeMs: number;
}

const SWEEP_MS = 1000;
/** A burst of connections could otherwise bring in any amount between two sweeps. */
const CONNECTIONS_PER_SWEEP = 256;
/** Ordinary headers are never cut off, whatever the others hold. */
const ORDINARY_BYTES = 8 * 1024;

/**
 * Bounds what Node.js holds of requests that have shown no login: headers that have not all arrived, and
 * requests sent ahead by a client that reads no reply. Its parser reads the socket directly, so the
 * sockets are looked at now and then, and not as bytes come. Idle ones are closed then too.
 */
export function boundArrivingRequests(
  server: Server,
  maxBytes: number,
  idleMs: number = HTTP_LIMITS.idleMs,
): void {
  /** Oldest first. */
  const sockets = new Map<Socket, Progress>();
  let accepted = 0;

  const sweep = (): void => {
    let bytes = 0;
    const nowMs = performance.now();
    for (const [socket, progress] of [...sockets].reverse()) {
      const { unanswered, answeredBytes } = progress;
      const { bytesRead } = socket;
      if (unanswered > 0 || bytesRead !== progress.activeBytes) {
        progress.activeBytes = bytesRead;
        progress.activeMs = nowMs;
      } else if (nowMs - progress.activeMs > idleMs) {
        socket.destroy();
      }
      const held = unanswered > 0 ? 0 : bytesRead - answeredBytes;
      if (held <= ORDINARY_BYTES) continue;
      bytes += held;
      if (bytes > Math.max(maxBytes, HTTP_LIMITS.headerBytes)) socket.destroy();
    }
  };
  function answered(this: ServerResponse): void {
    const { socket } = this.req;
    const progress = sockets.get(socket);
    if (!progress) return;
    progress.unanswered--;
    progress.answeredBytes = socket.bytesRead;
  }

  // Node.js would make a timer for every reply, which is 7% of a heartbeat's cost.
  server.keepAliveTimeout = 0;
  server.on(server instanceof TlsServer ? "secureConnection" : "connection", (socket: Socket) => {
    sockets.set(socket, { unanswered: 0, answeredBytes: 0, activeBytes: 0, activeMs: performance.now() });
    socket.once("close", () => sockets.delete(socket));
    if (++accepted % CONNECTIONS_PER_SWEEP === 0) sweep();
  });
  server.prependListener("request", ({ socket }: IncomingMessage, response) => {
    const progress = sockets.get(socket);
    if (progress && ++progress.unanswered > HTTP_LIMITS.pipelined) socket.destroy();
    response.on("finish", answered);
  });
  const timer = setInterval(sweep, SWEEP_MS).unref();
  server.once("close", () => clearInterval(timer));
}
