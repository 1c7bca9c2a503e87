import type { Clock } from "../base/clock.js";
import { isOutcome, type Outcome, ServerError } from "../base/errors.js";
import { rendezvous } from "../base/hash.js";
import {
  type Check,
  isEndpoint,
  isInstance,
  isServiceKey,
  isText,
  isTime,
  listOf,
  objectOf,
  optional,
} from "../distro/shapes.js";
import type { Instance } from "../model/instance.js";
import type { NodeId } from "../model/member.js";
import { isServing } from "../model/peer-view.js";
import type { ServiceKey } from "../model/service.js";
import type { Requester } from "../model/trace.js";
import type { Heartbeats } from "../naming/heartbeats.js";
import { type Endpoint, endpointOf } from "../naming/rivals.js";
import type { Reply } from "../runtime/mailbox.js";
import { type Peers, passTo } from "./distro-peers.js";

/** Sent between nodes: add to these, never change one. */
export type BeatRequest =
  | [type: "register", service: ServiceKey, instance: Instance, caller: Requester]
  | [type: "beat" | "deregister", service: ServiceKey, endpoint: Endpoint, caller: Requester];

type Answer = number | undefined;

interface Waiting {
  request: BeatRequest;
  reply: Reply<unknown>;
}

const HANDLER = "heartbeats";
const FORWARD_TIMEOUT_MS = 1000;
/** With metadata at its limit, a batch is still well within what a call may carry. */
const BATCH_REGISTRATIONS = 100;
const BATCH_REQUESTS = 5000;

const isRequester = objectOf({ user: isText, ip: isText });
const areRequests = listOf((request) => {
  if (!Array.isArray(request)) return false;
  const [type, service, subject, caller] = request;
  const isSound =
    type === "register"
      ? isInstance(subject)
      : (type === "beat" || type === "deregister") && isEndpoint(subject);
  return isSound && isServiceKey(service) && isRequester(caller);
});
const areAnswers: Check = listOf((outcome) => isOutcome(outcome, optional(isTime)));

/**
 * Takes each heartbeat request to the node that its `ip:port` hashes to. That node serves it whatever
 * its own view, so a request is forwarded at most once. If that fails, this node serves it.
 * The caller has been authorized by then, and is named to the owner for its trace events.
 */
export class BeatRouter {
  readonly counts = { forwarded: 0, "served-instead": 0 };
  /** Set while a request is being served. */
  caller: Requester | undefined;
  private serving: NodeId[] = [];
  /** An owner has a queue while a batch is on its way there, or about to be. The acceptors bound what waits. */
  private readonly queues = new Map<NodeId, Waiting[]>();

  constructor(
    private readonly clock: Clock,
    private readonly heartbeats: Heartbeats,
    private readonly peers: Peers,
  ) {
    peers.watch(({ members }) => {
      this.serving = members.filter(isServing).map(({ id }) => id);
    });
    heartbeats.isMine = (endpoint): boolean => this.ownerOf(endpoint) === peers.view.self;
    peers.serve<Outcome<Answer>[]>(HANDLER, (data, reply) => {
      if (!areRequests(data)) throw new ServerError("invalid", "the forwarded heartbeats are malformed");
      reply.ok((data as BeatRequest[]).map((request) => this.serve(request)));
    });
  }

  route(request: BeatRequest, reply: Reply<unknown>): void {
    const owner = this.ownerOf(request[2]);
    const queue = this.queues.get(owner);
    if (owner === this.peers.view.self) {
      passTo(reply)(this.serve(request));
    } else if (queue) {
      queue.push({ request, reply });
    } else {
      this.queues.set(owner, [{ request, reply }]);
      this.clock.defer(() => this.forward(owner));
    }
  }

  private ownerOf(endpoint: Endpoint): NodeId {
    const { serving } = this;
    return (
      (serving.length > 1 ? rendezvous(endpointOf(endpoint), serving) : serving[0]) ?? this.peers.view.self
    );
  }

  private forward(node: NodeId): void {
    const queue = this.queues.get(node) as Waiting[];
    let registrations = 0;
    const end = queue.findIndex(
      ({ request }, at) =>
        at === BATCH_REQUESTS || (request[0] === "register" && ++registrations > BATCH_REGISTRATIONS),
    );
    const batch = queue.splice(0, end === -1 ? queue.length : end);
    const data = batch.map(({ request }) => request);
    this.peers.ask<Outcome<Answer>[]>(
      { node, handler: HANDLER, data, timeoutMs: FORWARD_TIMEOUT_MS },
      (outcome) => {
        const settled = outcome.ok ? batch : batch.concat(queue.splice(0));
        this.counts[outcome.ok ? "forwarded" : "served-instead"] += settled.length;
        settled.forEach(({ request, reply }, at) => {
          passTo(reply)((outcome.ok && outcome.value[at]) || this.serve(request));
        });
        if (queue.length > 0) this.forward(node);
        else this.queues.delete(node);
      },
      areAnswers,
    );
  }

  private serve(request: BeatRequest): Outcome<Answer> {
    this.caller = request[3];
    try {
      if (request[0] === "beat") return { ok: true, value: this.heartbeats.beat(request[1], request[2]) };
      if (request[0] === "register") this.heartbeats.register(request[1], request[2]);
      else this.heartbeats.entomb(request[1], request[2]);
      return { ok: true, value: undefined };
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      return { ok: false, failure: { code: error.code, message: error.message } };
    } finally {
      this.caller = undefined;
    }
  }
}
