import type { Clock } from "./clock.js";

const ITEMS_PER_TURN = 1000;

function* stepsOf<Item>(items: Iterable<Item>, work: (item: Item) => void): Generator<void> {
  for (const item of items) yield work(item);
}

/** Works through long lists a slice at a time, in order, so that the thread goes on serving. */
export class Chores {
  private readonly waiting: Iterator<void>[] = [];
  /** What `start` may still do in this turn. */
  private allowance = ITEMS_PER_TURN;
  private isDue = false;

  constructor(private readonly clock: Pick<Clock, "defer">) {}

  add<Item>(items: Iterable<Item>, work: (item: Item) => void): void {
    this.waiting.push(stepsOf(items, work));
    this.wake();
  }

  /** Like `add`, but begins at once and ahead of the others. In a quiet turn a short list is done on return. */
  start<Item>(items: Iterable<Item>, work: (item: Item) => void): void {
    const steps = stepsOf(items, work);
    while (this.allowance > 0) {
      if (steps.next().done) return;
      this.allowance--;
      this.wake();
    }
    this.waiting.push(steps);
  }

  private wake(): void {
    if (!this.isDue) this.clock.defer(this.run);
    this.isDue = true;
  }

  private readonly run = (): void => {
    for (let done = 0; done < ITEMS_PER_TURN && this.waiting[0]; done++) {
      if (this.waiting[0].next().done) this.waiting.shift();
    }
    this.allowance = ITEMS_PER_TURN;
    this.isDue = false;
    if (this.waiting.length > 0) this.wake();
  };
}
