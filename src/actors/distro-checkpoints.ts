import { every, type Timer } from "../base/clock.js";
import { Checkpoint, type Page, restore } from "../distro/checkpoint.js";
import type { Surroundings } from "../runtime/surroundings.js";
import type { NamingActor } from "./naming.js";

export interface CheckpointStore {
  /** Throws if what is stored cannot be trusted. */
  read(): Iterable<Page>;
  /** Takes the pages one by one, between other work. */
  save(pages: Iterable<Page>, afresh: boolean, done: (error?: Error) => void): void;
}

/** Keeps the ephemeral clients on disk, so that a restart does not begin with empty lists. */
export class Checkpoints {
  readonly saves = { changes: 0, whole: 0, failed: 0 };
  private readonly checkpoint: Checkpoint;
  private readonly timer: Timer;
  /** Set while a save is under way. */
  private waiting: (() => void)[] | undefined;
  private isFailing = false;

  constructor(
    private readonly world: Surroundings,
    naming: NamingActor,
    private readonly store: CheckpointStore,
    periodMs: number,
  ) {
    this.checkpoint = new Checkpoint(naming.core);
    naming.onPublished((publication) => this.checkpoint.note(publication));
    restore(naming.core, this.read());
    this.timer = every(world.clock, periodMs, () => {
      if (!this.waiting) this.save(() => {});
    });
  }

  stop(done: () => void): void {
    this.timer.cancel();
    if (this.waiting) this.waiting.push(() => this.save(done));
    else this.save(done);
  }

  private read(): Iterable<Page> {
    try {
      return this.store.read();
    } catch (error) {
      this.world.log.warn(
        { reason: (error as Error).message },
        "ignored the checkpoint of ephemeral instances",
      );
      this.checkpoint.failed();
      return [];
    }
  }

  private save(done: () => void): void {
    const due = this.checkpoint.take();
    if (!due) {
      done();
      return;
    }
    const waiting = [done];
    this.waiting = waiting;
    this.store.save(due.pages, due.afresh, (error) => {
      if (error) this.checkpoint.failed();
      if (error && !this.isFailing)
        this.world.log.warn({ reason: error.message }, "cannot write the checkpoint of ephemeral instances");
      this.isFailing = error !== undefined;
      this.saves[error ? "failed" : due.afresh ? "whole" : "changes"]++;
      this.waiting = undefined;
      for (const next of waiting) next();
    });
  }
}
