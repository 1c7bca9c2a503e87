import { type ErrorCode, isOutcome, type Outcome, ServerError } from "../base/errors.js";
import { packCallData } from "./call-data.js";
import { dial } from "./dial.js";
import type { Credentials } from "./handshake.js";
import type { Link } from "./link.js";
import { clusterEndpoint } from "./network.js";

/* Requests and their replies, on the links of one channel. The dialer asks. */
export const CALL_CHANNEL = "call";

export interface Call {
  address: string;
  node: string;
  handler: string;
  data: unknown;
  timeoutMs: number;
}

type Answer = Outcome<Uint8Array>;
type Request = [id: number, handler: string, data: Uint8Array];
type Response = [id: number, answer: Answer];

interface Line {
  readonly link: Promise<Link>;
  readonly awaited: Map<number, (answer: Answer) => void>;
}

const failed = (code: ErrorCode, message: string): Answer => ({ ok: false, failure: { code, message } });

const isBytes = (value: unknown): boolean => value instanceof Uint8Array;
const isRequest = (message: unknown): message is Request =>
  Array.isArray(message) &&
  typeof message[0] === "number" &&
  typeof message[1] === "string" &&
  isBytes(message[2]);
const isResponse = (message: unknown): message is Response =>
  Array.isArray(message) && isOutcome(message[1], isBytes);

/** At either end, a message that is not in these forms closes the link. */
export function answerCalls(
  link: Link,
  answer: (call: { from: string; handler: string; data: Uint8Array }, done: (answer: Answer) => void) => void,
): void {
  void link.receive((message) => {
    if (!isRequest(message)) return link.close();
    const [id, handler, data] = message;
    answer({ from: link.peer.nodeId, handler, data: new Uint8Array(data) }, (outcome) =>
      link.send([id, outcome] satisfies Response),
    );
  });
}

/** One thread's calls. It keeps a link to each node that it has called, and nothing else between calls. */
export class Caller {
  private readonly lines = new Map<string, Line>();
  private lastId = 0;

  /** Never rejects. */
  call(call: Call, credentials: Credentials): Promise<Answer> {
    const { address, handler, timeoutMs } = call;
    const line = this.lineTo(call, credentials);
    const id = ++this.lastId;
    return new Promise((resolve) => {
      let sent = false;
      const settle = (answer: Answer): void => {
        clearTimeout(timeout);
        line.awaited.delete(id);
        resolve(answer);
      };
      const timeout = setTimeout(
        () => settle(failed(sent ? "outcome-unknown" : "unavailable", `${address} did not answer in time`)),
        timeoutMs,
      );
      line.link
        .then((link) => {
          if (!line.awaited.has(id)) return;
          sent = link.send([id, handler, packCallData(call.data)] satisfies Request);
          if (!sent) settle(failed("overloaded", `the link to ${address} is backed up`));
        })
        .catch((error: Error) => {
          const isOurs = error instanceof ServerError && error.code === "invalid";
          settle(failed(isOurs ? "invalid" : "unavailable", `cannot call ${address}: ${error.message}`));
        });
      line.awaited.set(id, settle);
    });
  }

  private lineTo({ address, node }: Call, credentials: Credentials): Line {
    const key = `${node} ${address}`;
    const known = this.lines.get(key);
    if (known) return known;
    const destination = { channel: CALL_CHANNEL, recipientId: node };
    const line: Line = { link: dial(clusterEndpoint(address), credentials, destination), awaited: new Map() };
    this.lines.set(key, line);
    void line.link.then(
      async (link) => {
        const reason = await link.receive((message) => {
          if (!isResponse(message)) return link.close();
          const [id, answer] = message;
          line.awaited.get(id)?.(answer.ok ? { ok: true, value: new Uint8Array(answer.value) } : answer);
        });
        this.lines.delete(key);
        for (const settle of line.awaited.values())
          settle(failed("outcome-unknown", `the link to ${address} broke: ${reason}`));
      },
      () => this.lines.delete(key),
    );
    return line;
  }
}
