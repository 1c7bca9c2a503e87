import type { ServerResponse } from "node:http";

/**
 * Resolves once the replies ahead of this one on its connection have been sent, and never if the client
 * leaves first. Node.js emits no `close` on a reply that is still in line, so a stream piped into it
 * would wait for good. Whatever has to be released must therefore be taken after this.
 */
export async function turnOf(response: ServerResponse): Promise<void> {
  if (!response.socket) await new Promise((resolve) => response.once("socket", resolve));
}
