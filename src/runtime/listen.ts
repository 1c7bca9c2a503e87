import { once } from "node:events";
import type { Server } from "node:net";
import { ServerError } from "../base/errors.js";

/** Room for a storm of reconnecting clients. The kernel may cap it. */
export const BACKLOG = 8192;

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is already in use",
  EADDRNOTAVAIL: "this machine has no such address",
  EACCES: "permission denied",
  ENOTFOUND: "the host name does not resolve",
  EAI_AGAIN: "the host name does not resolve",
};

/** Fails with one line that names the port and what it is for. */
export async function listen(listener: Server, purpose: string, host: string, port: number): Promise<void> {
  try {
    await once(listener.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = CAUSES[code ?? ""] ?? message;
    throw new ServerError("cannot-start", `cannot listen for ${purpose} on ${host} port ${port}: ${why}`, {
      cause,
    });
  }
}
