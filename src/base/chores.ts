import type { Clock } from "./clock.js";

const ITEMS_PER_TURN = 1000;

/** Works through long lists a slice at a time, in order, so that the thread goes on serving. */
export class Chores {
  private readonly waiting: Iterator<void>[] = [];

  constructor(private readonly clock: Pick<Clock, "defer">) {}

  add<Item>(items: Iterable<Item>, work: (item: Item) => void): void {
    function* steps(): Generator<void> {
      for (const item of items) yield work(item);
    }
    if (this.waiting.push(steps()) === 1) this.clock.defer(this.run);
  }

  private readonly run = (): void => {
    for (let done = 0; done < ITEMS_PER_TURN && this.waiting[0]; done++) {
      if (this.waiting[0].next().done) this.waiting.shift();
    }
    if (this.waiting.length > 0) this.clock.defer(this.run);
  };
}
