import type { NodeId } from "../model/member.js";
import { SILENCE_TICKS } from "./limits.js";

/** With this many messages unanswered, entries wait and then leave together. */
const WINDOW_MESSAGES = 16;

/** What a leader knows of one follower. */
export class Progress {
  /** A new leader assumes that the logs match, which saves a round trip when they do. */
  mode: "streaming" | "probing" | "restoring" = "streaming";
  /** Synced on the follower, and the same as in the leader's log. */
  matchIndex = 0;
  /** How far the follower has been told that it may commit. */
  toldCommitIndex = 0;
  round = 0;
  full = false;
  silentTicks = 0;
  /** Since the follower last made headway, or was last asked where it stands. */
  stuckTicks = 0;
  private hasSpoken = false;
  private window: { lastIndex: number; bytes: number }[] = [];
  private windowBytes = 0;

  constructor(
    readonly id: NodeId,
    public nextIndex: number,
  ) {}

  get reachable(): boolean {
    return this.hasSpoken && !this.lost;
  }

  /** Not the opposite of `reachable`: at first, a follower is neither. */
  get lost(): boolean {
    return this.silentTicks >= SILENCE_TICKS;
  }

  heard(): void {
    this.hasSpoken = true;
    this.silentTicks = 0;
  }

  hasRoom(maxBytes: number): boolean {
    return this.mode === "streaming" && this.windowBytes < maxBytes && this.window.length < WINDOW_MESSAGES;
  }

  sent(lastIndex: number, bytes: number): void {
    if (this.window.length === 0) this.stuckTicks = 0;
    this.window.push({ lastIndex, bytes });
    this.windowBytes += bytes;
    this.nextIndex = lastIndex + 1;
  }

  acknowledged(index: number): void {
    if (index > this.matchIndex) {
      this.matchIndex = index;
      this.stuckTicks = 0;
    }
    while (this.window[0] && this.window[0].lastIndex <= index) {
      this.windowBytes -= this.window[0].bytes;
      this.window.shift();
    }
    if (index >= this.nextIndex - 1 && this.mode !== "restoring")
      this.enter("streaming", this.matchIndex + 1);
  }

  enter(mode: Progress["mode"], nextIndex: number): void {
    this.mode = mode;
    this.nextIndex = nextIndex;
    this.window = [];
    this.windowBytes = 0;
  }
}
