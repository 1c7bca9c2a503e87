import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { checkedHostOf, type ProbeResult, type ProbeTarget } from "../model/health-check.js";

/** Errors that tell of this machine or its name server, and not of the instance. */
const OUR_TROUBLE = new Set(["EMFILE", "ENFILE", "ENOBUFS", "ENOMEM", "EADDRNOTAVAIL", "EAI_AGAIN"]);

type Conversation = (socket: Socket) => Promise<ProbeResult>;

/** A protocol's library is loaded only once some check needs it, and before that check's time starts. */
async function conversationFor({ ip, port, checker }: ProbeTarget): Promise<Conversation> {
  if (checker.type === "HTTP") {
    const { probeHttp } = await import("./probe-http.js");
    return (socket) => probeHttp(socket, checkedHostOf(ip) as string, port, checker);
  }
  if (checker.type === "MYSQL") {
    const { probeMysql } = await import("./probe-mysql.js");
    return (socket) => probeMysql(socket, checker);
  }
  return async () => ({ outcome: "passed" });
}

function resultOf({ code = "", message }: NodeJS.ErrnoException): ProbeResult {
  const outcome = code === "ECONNREFUSED" ? "down" : OUR_TROUBLE.has(code) ? "inconclusive" : "failed";
  return { outcome, reason: message };
}

async function converse(socket: Socket, conversation: Conversation, timeoutMs: number): Promise<ProbeResult> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      // After a stall of this thread, an answer that came in time is read before the time is up.
      timer = setTimeout(
        () => setImmediate(reject, new Error(`no answer within ${timeoutMs} ms`)),
        timeoutMs,
      );
      socket.on("error", reject);
      once(socket, "connect")
        .then(() => conversation(socket))
        .then(resolve, reject);
    });
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}

/**
 * Checks one instance. The one connection is opened here and handed to the protocol, so no setting
 * and no answer can lead a check to another address.
 */
export async function probe(target: ProbeTarget, timeoutMs: number): Promise<ProbeResult> {
  const host = checkedHostOf(target.ip);
  if (host === undefined) return { outcome: "down", reason: "its address is not one host" };
  const conversation = await conversationFor(target).catch((error: Error) => error);
  // Loading a library takes descriptors too.
  if (conversation instanceof Error) return { outcome: "inconclusive", reason: conversation.message };
  try {
    // Outside the time limit: a lookup cannot be cancelled, so giving up on them would let them pile up.
    const { address } = await lookup(host, { verbatim: false });
    return await converse(connect(target.port, address), conversation, timeoutMs);
  } catch (error) {
    return resultOf(error as NodeJS.ErrnoException);
  }
}
