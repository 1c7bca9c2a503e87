import type { Clock } from "../base/clock.js";
import { ServerError } from "../base/errors.js";
import type { Watch } from "../watch/watch.js";

export interface LimitSettings {
  maxRequestRate: number;
  maxWatchesPerConnection: number;
}

const WINDOW_MS = 1000;

/** What one client may ask of this acceptor. */
export class Limits {
  /** By address, in this second. */
  private readonly requests = new Map<string, number>();
  private windowEndMs = 0;

  constructor(
    private readonly clock: Clock,
    private readonly settings: LimitSettings,
  ) {}

  countRequest(ip: string): void {
    const { maxRequestRate } = this.settings;
    if (!maxRequestRate) return;
    const nowMs = this.clock.monotonicMs();
    if (nowMs >= this.windowEndMs) {
      this.windowEndMs = nowMs + WINDOW_MS;
      this.requests.clear();
    }
    const count = (this.requests.get(ip) ?? 0) + 1;
    this.requests.set(ip, count);
    if (count > maxRequestRate)
      throw new ServerError(
        "overloaded",
        `${ip} has sent more than ${maxRequestRate} requests in a second; retry shortly`,
      );
  }

  /** Topics that it watches already do not count, as SDKs send them again and again. */
  checkWatches<Watcher>(
    watch: Pick<Watch<Watcher, unknown>, "countWith">,
    watcher: Watcher,
    topics: string[],
  ): void {
    const limit = this.settings.maxWatchesPerConnection;
    if (watch.countWith(watcher, topics) > limit)
      throw new ServerError(
        "invalid",
        `a connection may watch at most ${limit} (--max-watches-per-connection)`,
      );
  }
}
