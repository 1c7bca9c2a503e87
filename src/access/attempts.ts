import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.js";
import { ServerError } from "../base/errors.js";

export interface Attempt {
  ip: string;
  username: string;
  /** Stands for the user, the stored hash and the password together, and gives none of them away. */
  digest: string;
  /** The slow check. */
  compare(): Promise<boolean>;
}

const FREE_FAILURES = 3;
const PAUSE_MS = { first: 250, longest: 2000 };
const FORGOTTEN_AFTER_MS = 600_000;
const WAITING = { perUserAndAddress: 8, perAddress: 64, inAll: 2048 };
const REMEMBERED = 20_000;

/** Runs the tasks of each key one after another, and refuses those that would wait too long. */
class Lines {
  private readonly lines = new Map<string, { length: number; last: Promise<unknown> }>();

  constructor(private readonly longest: number) {}

  lengthOf(key: string): number {
    return this.lines.get(key)?.length ?? 0;
  }

  join<Value>(key: string, task: () => Promise<Value>): Promise<Value> {
    const line = this.lines.get(key) ?? { length: 0, last: Promise.resolve() };
    if (line.length >= this.longest) return Promise.reject(tooMany());
    line.length++;
    this.lines.set(key, line);
    const result = line.last.then(task).finally(() => --line.length === 0 && this.lines.delete(key));
    line.last = result.catch(() => {});
    return result;
  }
}

function tooMany(): ServerError {
  return new ServerError("overloaded", "too many passwords are waiting to be checked; retry shortly");
}

/**
 * Paces the checking of passwords. Wrong guesses slow only their own address's attempts at that user,
 * so nobody can lock a user out from elsewhere. Each address has at most one hash in the works, so a
 * flood of made-up names delays another address by one hash.
 */
export class Attempts {
  private readonly right = new LRUCache<string, true>({ max: REMEMBERED });
  /** A client left with an old password repeats one guess, which must not slow its neighbours. */
  private readonly wrong = new LRUCache<string, true>({ max: REMEMBERED });
  private readonly failures = new LRUCache<string, { count: number; atMs: number }>({ max: REMEMBERED });
  private readonly pending = new Map<string, Promise<boolean>>();
  private readonly guesses = new Lines(WAITING.perUserAndAddress);
  private readonly hashes = new Lines(WAITING.perAddress);

  constructor(private readonly clock: Clock) {}

  async check(attempt: Attempt): Promise<boolean> {
    const { ip, username, digest } = attempt;
    if (this.wrong.get(digest)) return false;
    const same = `${ip} ${digest}`;
    let verdict = this.pending.get(same);
    if (!verdict) {
      // An address with no hash in the works is let in, or a few dozen guessers could shut everybody out.
      if (this.pending.size >= WAITING.inAll && this.hashes.lengthOf(ip) > 0) throw tooMany();
      const source = `${ip} ${username}`;
      verdict = this.guesses
        .join(source, () => this.decide(source, attempt))
        .finally(() => this.pending.delete(same));
      this.pending.set(same, verdict);
    }
    return verdict;
  }

  /** A password known to be right waits its turn too, or a quick answer would tell a guesser that it is. */
  private async decide(source: string, { ip, digest, compare }: Attempt): Promise<boolean> {
    const { clock } = this;
    const last = this.failures.get(source);
    const count = last && clock.monotonicMs() - last.atMs < FORGOTTEN_AFTER_MS ? last.count : 0;
    if (last && count >= FREE_FAILURES) {
      const pauseMs = Math.min(PAUSE_MS.first * 2 ** (count - FREE_FAILURES), PAUSE_MS.longest);
      const leftMs = last.atMs + pauseMs - clock.monotonicMs();
      if (leftMs > 0) await new Promise<void>((resolve) => clock.after(leftMs, resolve));
    }
    // Were only wrong passwords refused for a full line, a guesser who fills it could try any number unslowed.
    if (this.right.get(digest) && this.hashes.lengthOf(ip) < WAITING.perAddress) return true;
    const isRight = await this.hashes.join(ip, compare);
    (isRight ? this.right : this.wrong).set(digest, true);
    if (!isRight) this.failures.set(source, { count: count + 1, atMs: clock.monotonicMs() });
    return isRight;
  }
}
