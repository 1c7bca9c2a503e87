import type { Clock, Timer } from "../base/clock.js";
import { ServerError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { CLUSTER_PORT_OFFSET } from "../model/ports.js";
import type { PeerLinks } from "../model/raft-ports.js";
import { dial } from "./dial.js";
import type { Credentials } from "./handshake.js";
import type { Link } from "./link.js";

export interface NetworkOptions {
  channel: string;
  /** Asked at each handshake. */
  credentials(): Credentials;
  clock: Clock;
  log: Log;
  onMessage(message: unknown): void;
  /** A link to this address came up, or a link to or from it broke, after its last message. */
  onLink(address: string, up: boolean): void;
}

const FIRST_RETRY_MS = 25;
const LONGEST_RETRY_MS = 1000;
/** The newest this many messages outlast a handshake, so that a first one need not be sent twice. */
const HELD_MESSAGES = 8;

type Route =
  | { state: "dialing"; held: unknown[] }
  | { state: "linked"; link: Link }
  | { state: "resting"; timer: Timer }
  | { state: "idle" };

interface Outlet {
  route: Route;
  retryMs: number;
  /** Of the latest failure logged, so that a run of the same one is logged once. */
  trouble: string | undefined;
}

/** `host:port` of the cluster port of the node that advertises this HTTP address. */
export function clusterEndpoint(address: string): string {
  return address.replace(/\d+$/, (port) => String(Number(port) + CLUSTER_PORT_OFFSET));
}

/**
 * One channel's one-way messages between this node and its peers. Each node sends on the links that
 * it dials. It dials only when it has something to send, so a departed peer costs nothing.
 */
export class PeerNetwork implements PeerLinks {
  private readonly outlets = new Map<string, Outlet>();
  private readonly closing = new AbortController();

  constructor(private readonly options: NetworkOptions) {}

  send(address: string, message: unknown): void {
    if (this.closing.signal.aborted) return;
    let outlet = this.outlets.get(address);
    if (!outlet) {
      outlet = { route: { state: "idle" }, retryMs: FIRST_RETRY_MS, trouble: undefined };
      this.outlets.set(address, outlet);
    }
    const { route } = outlet;
    if (route.state === "linked") route.link.send(message);
    else if (route.state === "idle") this.connect(address, outlet, [message]);
    else if (route.state === "dialing" && route.held.push(message) > HELD_MESSAGES) route.held.shift();
  }

  /** Takes a link that a peer dialed. */
  async accept(link: Link): Promise<void> {
    const { address } = link.peer;
    const outlet = this.outlets.get(address);
    // The peer is evidently back, and waits for an answer.
    if (outlet?.route.state === "resting") {
      outlet.route.timer.cancel();
      outlet.route = { state: "idle" };
    }
    await link.receive(this.options.onMessage);
    this.options.onLink(address, false);
  }

  close(): void {
    this.closing.abort();
    for (const { route } of this.outlets.values()) {
      if (route.state === "linked") route.link.close();
      if (route.state === "resting") route.timer.cancel();
    }
  }

  private async connect(address: string, outlet: Outlet, held: unknown[]): Promise<void> {
    const { channel, credentials, log, onMessage, onLink } = this.options;
    const { signal } = this.closing;
    outlet.route = { state: "dialing", held };
    let link: Link;
    try {
      link = await dial(clusterEndpoint(address), credentials(), { channel, recipientId: undefined }, signal);
    } catch (error) {
      if (!signal.aborted) this.failed(address, outlet, error as Error);
      return;
    }
    if (signal.aborted) return link.close();
    outlet.route = { state: "linked", link };
    outlet.retryMs = FIRST_RETRY_MS;
    outlet.trouble = undefined;
    log.info({ peer: address, channel, version: link.version }, "linked to a peer");
    for (const message of held.splice(0)) link.send(message);
    onLink(address, true);

    const reason = await link.receive(onMessage);
    if (signal.aborted) return;
    log.warn({ peer: address, channel, reason }, "lost the link to a peer");
    this.rest(outlet);
    onLink(address, false);
  }

  private failed(address: string, outlet: Outlet, error: Error): void {
    const { channel, log } = this.options;
    const refused = error instanceof ServerError;
    const trouble = refused ? error.message : "unreachable";
    if (trouble !== outlet.trouble) {
      const message = refused ? "a peer and this node refuse each other" : "cannot reach a peer";
      log.warn({ peer: address, channel, reason: error.message }, message);
    }
    outlet.trouble = trouble;
    this.rest(outlet);
  }

  private rest(outlet: Outlet): void {
    const timer = this.options.clock.after(outlet.retryMs, () => {
      outlet.route = { state: "idle" };
    });
    outlet.route = { state: "resting", timer };
    outlet.retryMs = Math.min(outlet.retryMs * 2, LONGEST_RETRY_MS);
  }
}
