import type { Socket } from "node:net";
import type { Clock, Timer } from "../base/clock.js";
import type { DisconnectReason } from "../model/trace.js";
import { type Connection, callerIp } from "../operations/caller.js";
import type { Frame } from "../wire/frame.js";
import type { Push } from "../wire/push.js";

export interface Setup {
  reportedIp: string;
  clientVersion: string;
  labels: ReadonlyMap<string, string>;
  takesDeltas: boolean;
}

export interface PushStream {
  write(frame: Frame, written: () => void): void;
}

interface UnackedPush {
  timer: Timer;
  settled(acked: boolean): void;
}

/** Past this, a client is not reading: pushes fail at once, and are retried with whatever is then the latest. */
const UNSENT_BYTES = 4 * 1024 * 1024;
const NO_LABELS: ReadonlyMap<string, string> = new Map();

/** One TCP connection to the SDK port. It is the client's identity: no request carries another. */
export class Session implements Connection {
  readonly id: string;
  readonly ip: string;
  reportedIp = "";
  clientVersion = "";
  labels = NO_LABELS;
  takesDeltas = false;
  hasSetUp = false;
  open = true;
  closeReason: DisconnectReason = "disconnected";
  /** Time is counted in liveness sweeps, so that a stall of our own thread counts as one. */
  silentSweeps = 0;
  /** Sweeps for which there has been no stream to push on, or it has been full. */
  unreachableSweeps = 0;
  /** Set while we have asked it to go. Its close is then our doing, and must not unlist its instances. */
  move: { insisted: boolean; timer: Timer } | undefined;

  private stream: PushStream | undefined;
  private unsentBytes = 0;
  private readonly unacked = new Map<string, UnackedPush>();
  private readonly awaitingSetup = new Set<() => void>();

  constructor(
    private readonly socket: Socket,
    private readonly clock: Clock,
  ) {
    this.ip = callerIp(socket);
    this.id = `${clock.wallMs()}_${this.ip}_${socket.remotePort}`;
  }

  get hasStream(): boolean {
    return this.stream !== undefined;
  }

  get blocked(): boolean {
    return this.unsentBytes > UNSENT_BYTES;
  }

  /** A repeated setup changes nothing, unless the first stream has ended. */
  setUp(stream: PushStream, setup: Setup): void {
    this.stream ??= stream;
    if (!this.hasSetUp) {
      this.hasSetUp = true;
      this.reportedIp = setup.reportedIp || this.ip;
      this.clientVersion = setup.clientVersion;
      this.labels = setup.labels;
      this.takesDeltas = setup.takesDeltas;
    }
    for (const resume of this.awaitingSetup) resume();
  }

  streamEnded(stream: PushStream): void {
    if (this.stream !== stream) return;
    this.stream = undefined;
    this.unsentBytes = 0;
  }

  /** A first call can overtake the setup, which travels on another stream. */
  waitForSetup(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const resume = (): void => {
        timer.cancel();
        this.awaitingSetup.delete(resume);
        resolve();
      };
      const timer = this.clock.after(timeoutMs, resume);
      this.awaitingSetup.add(resume);
    });
  }

  push({ id, frame }: Push, ackTimeoutMs: number, settled: (acked: boolean) => void): void {
    const { stream } = this;
    if (!stream || this.blocked) {
      settled(false);
      return;
    }
    this.unacked.set(id, { settled, timer: this.clock.after(ackTimeoutMs, () => this.settle(id, false)) });
    const { bytes } = frame;
    this.unsentBytes += bytes;
    stream.write(frame, () => {
      if (this.stream === stream) this.unsentBytes -= bytes;
    });
  }

  /** An ack for a push that has timed out, or was never sent, is ignored. */
  settle(pushId: string, acked: boolean): void {
    const push = this.unacked.get(pushId);
    if (!push) return;
    this.unacked.delete(pushId);
    push.timer.cancel();
    push.settled(acked);
  }

  close(reason: DisconnectReason): void {
    if (!this.open) return;
    this.open = false;
    this.closeReason = this.move ? "moved" : reason;
    this.stream = undefined;
    this.socket.destroy();
  }

  /** Ends what was waiting on the connection. */
  release(): void {
    this.move?.timer.cancel();
    for (const pushId of this.unacked.keys()) this.settle(pushId, false);
    for (const resume of this.awaitingSetup) resume();
  }
}
