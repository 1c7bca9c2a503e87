const WALL_EPOCH_MS = 1_700_000_000_000;
/** Input that arrives within this time shares an event-loop turn. */
const TURN_MS = 0.05;

const isBefore = (a, b) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

/** Simulated time: runs every thread's tasks in one order, which depends on nothing but the seed. */
export class Scheduler {
  nowMs = 0;
  steps = 0;
  #heap = [];
  #order = 0;

  at(atMs, thread, task) {
    const event = new Event(atMs, this.#order++, thread, task);
    const heap = this.#heap;
    let at = heap.length;
    for (let parent = (at - 1) >> 1; at > 0 && isBefore(event, heap[parent]); parent = (at - 1) >> 1) {
      heap[at] = heap[parent];
      at = parent;
    }
    heap[at] = event;
    return event;
  }

  runUntil(endMs) {
    while (this.#heap.length > 0 && this.#heap[0].atMs <= endMs) {
      const event = this.#pop();
      this.nowMs = event.atMs;
      this.steps++;
      event.thread.run(event);
    }
    this.nowMs = endMs;
  }

  #pop() {
    const heap = this.#heap;
    const first = heap[0];
    const last = heap.pop();
    if (heap.length === 0) return first;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
      if (!isBefore(heap[child], last)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return first;
  }
}

class Event {
  constructor(atMs, order, thread, task) {
    this.atMs = atMs;
    this.order = order;
    this.thread = thread;
    this.task = task;
  }

  cancel() {
    this.task = undefined;
  }
}

/** A thread and its `Clock`. It can run fast or slow, stall, and die. */
export class Thread {
  alive = true;
  wallOffsetMs = 0;
  /** Runs each task. A node sets it, to catch its crashes and to check invariants after each step. */
  execute = (task) => task();
  #scheduler;
  #rate;
  #stalledUntilMs = 0;
  #backlog;

  constructor(scheduler, rate = 1) {
    this.#scheduler = scheduler;
    this.#rate = rate;
  }

  wallMs() {
    return Math.floor(WALL_EPOCH_MS + this.wallOffsetMs + this.monotonicMs());
  }

  monotonicMs() {
    return this.#scheduler.nowMs * this.#rate;
  }

  after(delayMs, task) {
    return this.#scheduler.at(this.#scheduler.nowMs + delayMs / this.#rate, this, task);
  }

  defer(task) {
    this.after(TURN_MS, task);
  }

  stall(durationMs) {
    const untilMs = this.#scheduler.nowMs + durationMs;
    if (untilMs <= this.#stalledUntilMs) return;
    this.#stalledUntilMs = untilMs;
    this.#backlog ??= [];
    this.#scheduler.at(untilMs, { run: () => untilMs === this.#stalledUntilMs && this.#resume() });
  }

  run(event) {
    if (!this.alive || !event.task) return;
    if (this.#backlog) this.#backlog.push(event);
    else this.execute(event.task);
  }

  #resume() {
    const backlog = this.#backlog;
    this.#backlog = undefined;
    for (const event of backlog) this.run(event);
  }
}
