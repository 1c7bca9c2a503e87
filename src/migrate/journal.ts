import { LRUCache } from "lru-cache";

const REMEMBERED_TROUBLES = 10_000;

/** What a running mirror tells its operator. A trouble that lasts is told once, and so is its end. */
export class Journal {
  readonly #troubles = new LRUCache<string, true>({ max: REMEMBERED_TROUBLES });

  constructor(
    private readonly write: (line: string) => void,
    private readonly closing: AbortSignal,
  ) {}

  tell(line: string): void {
    if (!this.closing.aborted) this.write(line);
  }

  /** `what` completes "cannot …". */
  trouble(what: string, cause: unknown): void {
    const reason = cause instanceof Error ? cause.message : String(cause);
    if (!this.#troubles.has(what)) this.tell(`cannot ${what}: ${reason}`);
    this.#troubles.set(what, true);
  }

  /** Undefined if the work failed. */
  async attempt<Value>(what: string, work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      const value = await work();
      if (this.#troubles.delete(what)) this.tell(`can ${what} again`);
      return value;
    } catch (error) {
      this.trouble(what, error);
      return undefined;
    }
  }
}
