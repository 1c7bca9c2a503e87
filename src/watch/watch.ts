import type { Clock, Timer } from "../base/clock.js";

/** One watcher's interest in one topic. */
export interface Interest<Watcher, Detail> {
  readonly watcher: Watcher;
  readonly topic: string;
  readonly detail: Detail;
  /** Deliveries that have failed in a row. */
  failures: number;
  phase: "idle" | "delivering" | "waiting" | "ended";
  /** The topic has changed since the last delivery began. However often, one more will do. */
  behind: boolean;
  timer: Timer | undefined;
  /** When the oldest change came that the delivery under way carries, and the oldest that it does not. 0 for none. */
  carriedSinceMs: number;
  behindSinceMs: number;
}

/** How one kind of news reaches its watchers. */
export interface Courier<Watcher, Detail> {
  /** Sends the topic's latest state, and then calls the watch's `settle` once for each interest. */
  deliver(topic: string, interests: Interest<Watcher, Detail>[]): void;
  /** How long to wait after a failed delivery, or undefined to give up until the next change. */
  retryDelayMs(interest: Interest<Watcher, Detail>): number | undefined;
  /** The topic has gained its first watcher, or lost its last. */
  topicWatched?(topic: string, watched: boolean): void;
}

/**
 * Who wants to hear of what, and who has yet to. An interest has at most one delivery under way
 * and nothing queued behind it, so a slow watcher costs a flag, and ends on the latest state.
 */
export class Watch<Watcher, Detail> {
  size = 0;
  /** Told how long each delivered change had waited. */
  timed: ((delayMs: number) => void) | undefined;
  private readonly byTopic = new Map<string, Set<Interest<Watcher, Detail>>>();
  private readonly byWatcher = new Map<Watcher, Map<string, Interest<Watcher, Detail>>>();

  constructor(
    private readonly clock: Clock,
    private readonly courier: Courier<Watcher, Detail>,
  ) {}

  /** Replaces the watcher's interest in the topic. With a delay, it gets one delivery then and none before. */
  add(watcher: Watcher, topic: string, detail: Detail, firstDeliveryMs?: number): Interest<Watcher, Detail> {
    const interest: Interest<Watcher, Detail> = {
      watcher,
      topic,
      detail,
      failures: 0,
      phase: "idle",
      behind: false,
      timer: undefined,
      carriedSinceMs: 0,
      behindSinceMs: 0,
    };
    const watched = this.byTopic.get(topic);
    this.byTopic.set(topic, (watched ?? new Set()).add(interest));
    this.size++;
    this.remove(watcher, topic);
    this.byWatcher.set(watcher, (this.byWatcher.get(watcher) ?? new Map()).set(topic, interest));
    if (!watched) this.courier.topicWatched?.(topic, true);
    if (firstDeliveryMs !== undefined) this.deliverAfter(firstDeliveryMs, interest);
    return interest;
  }

  /** Returns whether there was such an interest. */
  remove(watcher: Watcher, topic: string): boolean {
    const topics = this.byWatcher.get(watcher);
    const interest = topics?.get(topic);
    const interests = this.byTopic.get(topic);
    if (!topics || !interest || !interests) return false;
    interest.phase = "ended";
    interest.timer?.cancel();
    this.size--;
    topics.delete(topic);
    if (topics.size === 0) this.byWatcher.delete(watcher);
    interests.delete(interest);
    if (interests.size === 0) {
      this.byTopic.delete(topic);
      this.courier.topicWatched?.(topic, false);
    }
    return true;
  }

  removeWatcher(watcher: Watcher): void {
    for (const { topic } of this.ofWatcher(watcher)) this.remove(watcher, topic);
  }

  watchers(): Iterable<Watcher> {
    return this.byWatcher.keys();
  }

  ofTopic(topic: string): Iterable<Interest<Watcher, Detail>> {
    return this.byTopic.get(topic) ?? [];
  }

  ofWatcher(watcher: Watcher): Iterable<Interest<Watcher, Detail>> {
    return this.byWatcher.get(watcher)?.values() ?? [];
  }

  /** How many topics the watcher would have with these as well. */
  countWith(watcher: Watcher, topics: readonly string[]): number {
    const held = this.byWatcher.get(watcher);
    return (held?.size ?? 0) + topics.filter((topic) => !held?.has(topic)).length;
  }

  changed(topic: string): void {
    const due: Interest<Watcher, Detail>[] = [];
    const nowMs = this.nowMs();
    for (const interest of this.ofTopic(topic)) {
      interest.behindSinceMs ||= nowMs;
      if (interest.phase === "idle") due.push(interest);
      else interest.behind = true;
    }
    if (due.length > 0) this.deliver(topic, due);
  }

  settle(interest: Interest<Watcher, Detail>, delivered: boolean): void {
    if (interest.phase === "ended") return;
    if (delivered && interest.carriedSinceMs > 0) {
      this.timed?.(this.nowMs() - interest.carriedSinceMs);
      interest.carriedSinceMs = 0;
    }
    interest.failures = delivered ? 0 : interest.failures + 1;
    const delayMs = delivered ? undefined : this.courier.retryDelayMs(interest);
    if (delayMs !== undefined) this.deliverAfter(delayMs, interest);
    else if (interest.behind) this.deliver(interest.topic, [interest]);
    else interest.phase = "idle";
  }

  /** Whole, as a fraction would cost each interest an object of its own. */
  private nowMs(): number {
    return Math.ceil(this.clock.monotonicMs());
  }

  private deliverAfter(delayMs: number, interest: Interest<Watcher, Detail>): void {
    interest.phase = "waiting";
    interest.timer = this.clock.after(delayMs, () => {
      interest.timer = undefined;
      this.deliver(interest.topic, [interest]);
    });
  }

  private deliver(topic: string, interests: Interest<Watcher, Detail>[]): void {
    for (const interest of interests) {
      interest.phase = "delivering";
      interest.behind = false;
      interest.carriedSinceMs ||= interest.behindSinceMs;
      interest.behindSinceMs = 0;
    }
    this.courier.deliver(topic, interests);
  }
}
