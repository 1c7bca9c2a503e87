import type { Socket } from "node:net";
import { every, type Timer } from "../base/clock.js";
import { splitAddress } from "../model/node-address.js";
import type { DisconnectReason } from "../model/trace.js";
import { shortLabel } from "../operations/caller.js";
import type { Services } from "../operations/services.js";
import type { Move } from "../runtime/protocols/connection-views.js";
import { encodePush } from "../wire/push.js";
import { type PushStream, Session, type Setup } from "./session.js";

export interface SessionSettings {
  silenceMs: number;
  probeTimeoutMs: number;
  blockedMs: number;
}

const SWEEPS_PER_PROBE = 5;
/** An SDK that obeys a reset has its new connection well within this, and closes the old one itself. */
const TIME_TO_LEAVE_MS = 2000;
/** A client that is still here after this has chosen to stay. */
const TIME_TO_CHOOSE_MS = 20_000;

/** The connections on one acceptor, and the check that each is still alive. */
export class Sessions {
  /** By `ip:port`, which is all that grpc-js tells of a call's connection. */
  private readonly byPeer = new Map<string, Session>();
  private readonly byId = new Map<string, Session>();
  private readonly sweepMs: number;
  private readonly probeAtSweep: number;
  private readonly sweeps: Timer;
  private moves = 0;

  constructor(
    private readonly services: Services,
    private readonly settings: SessionSettings,
  ) {
    this.sweepMs = settings.probeTimeoutMs / SWEEPS_PER_PROBE;
    this.probeAtSweep = Math.ceil(settings.silenceMs / this.sweepMs);
    this.sweeps = every(services.clock, this.sweepMs, () => this.sweep());
  }

  get size(): number {
    return this.byPeer.size;
  }

  all(): Iterable<Session> {
    return this.byPeer.values();
  }

  find(peer: string): Session | undefined {
    return this.byPeer.get(peer);
  }

  add(socket: Socket): void {
    const peer = `${socket.remoteAddress}:${socket.remotePort}`;
    const session = new Session(socket, this.services.clock);
    // The port is in use again, so the connection that had it is over even if we have yet to hear.
    this.byPeer.get(peer)?.close("disconnected");
    this.byPeer.set(peer, session);
    socket.once("close", () => {
      if (this.byPeer.get(peer) === session) this.byPeer.delete(peer);
      this.closed(session);
    });
  }

  setUp(session: Session, stream: PushStream, setup: Setup): void {
    const isFirst = !session.hasSetUp;
    session.setUp(stream, setup);
    if (!isFirst) return;
    this.byId.set(session.id, session);
    this.services.trace.emit({
      type: "connect",
      clientId: session.id,
      ip: session.ip,
      clientVersion: shortLabel(session.clientVersion),
      module: shortLabel(session.labels.get("module")),
      app: shortLabel(session.labels.get("AppName")),
    });
  }

  /** Returns how many clients it asked. */
  move({ count, to, insist }: Move): number {
    let asked = 0;
    for (const session of this.byPeer.values()) {
      if (asked === count) break;
      if (!session.hasSetUp || (session.move && (session.move.insisted || !insist))) continue;
      this.askToMove(session, to[this.moves++ % to.length] as string, insist);
      asked++;
    }
    return asked;
  }

  /** Has the next sweep probe a connection, as if it had long been silent. */
  doubt(clientId: string): void {
    const session = this.byId.get(clientId);
    if (session) session.silentSweeps = Math.max(session.silentSweeps, this.probeAtSweep - 1);
  }

  closeAll(): void {
    this.sweeps.cancel();
    for (const session of this.byPeer.values()) session.close("server-stopping");
  }

  /** A target is always named, as without one the Go SDK stays on a healthy server. */
  private askToMove(session: Session, address: string, insisted: boolean): void {
    session.move?.timer.cancel();
    const timer = this.services.clock.after(insisted ? TIME_TO_LEAVE_MS : TIME_TO_CHOOSE_MS, () => {
      if (insisted) session.close("moved");
      else session.move = undefined;
    });
    session.move = { insisted, timer };
    const { host, port } = splitAddress(address);
    const target = { serverIp: host, serverPort: String(port), connectionId: session.id };
    session.push(encodePush("ConnectResetRequest", "internal", target), TIME_TO_LEAVE_MS, () => {});
  }

  private closed(session: Session): void {
    session.close("disconnected");
    if (session.hasSetUp) {
      this.byId.delete(session.id);
      this.services.connectionClosed(session, session.closeReason);
      this.services.trace.emit({ type: "disconnect", clientId: session.id, reason: session.closeReason });
    }
    session.release();
  }

  private sweep(): void {
    const { silenceMs, probeTimeoutMs, blockedMs } = this.settings;
    const probeAt = this.probeAtSweep;
    for (const session of this.byPeer.values()) {
      session.silentSweeps++;
      session.unreachableSweeps = session.hasStream && !session.blocked ? 0 : session.unreachableSweeps + 1;
      const unreachableMs = session.unreachableSweeps * this.sweepMs;
      if (session.silentSweeps === probeAt) {
        // The ack counts as a sign of life when it is read, like any other message.
        session.push(encodePush("ClientDetectionRequest", "internal"), probeTimeoutMs, () => {});
      }
      if (session.silentSweeps >= probeAt + SWEEPS_PER_PROBE) this.evict(session, "silent");
      else if (unreachableMs > (session.hasStream ? blockedMs : silenceMs))
        this.evict(session, "not-reading");
    }
  }

  private evict(session: Session, reason: DisconnectReason): void {
    if (session.hasSetUp)
      this.services.log.info({ clientId: session.id, reason }, "closed an unresponsive connection");
    session.close(reason);
  }
}
