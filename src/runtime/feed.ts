import type { Clock } from "../base/clock.js";
import type { Log, LogFields } from "../base/log.js";
import type { Trace, TraceFacts } from "../model/trace.js";
import type { Mailbox } from "./mailbox.js";
import type { NodeStatus } from "./node-status.js";
import type { FeedItem, SupervisorProtocol } from "./protocols/supervisor.js";
import type { Recorder } from "./recorder.js";

/** Items are a few hundred bytes, or a few thousand with the longest names allowed. */
const BACKLOG_ITEMS = 20_000;

/**
 * One thread's log lines and trace events, on their way to the main thread. Serving never waits
 * for them: while the main thread is behind, what does not fit the backlog is counted and dropped.
 */
export class Feed implements Trace {
  readonly log: Log;
  dropped = 0;
  private droppedReported = 0;
  private backlog: FeedItem[] = [];
  private sending = false;

  constructor(
    private readonly clock: Clock,
    private readonly status: NodeStatus,
    private readonly supervisor: Mailbox<SupervisorProtocol>,
    /** Unset if no history is kept. */
    readonly recorder?: Recorder,
  ) {
    const at =
      (level: keyof Log) =>
      (fields: LogFields, message: string): void => {
        if (status.logs(level)) this.add({ type: "log", level, fields, message });
      };
    this.log = { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
  }

  get enabled(): boolean {
    return this.recorder !== undefined || this.status.tracing;
  }

  emit(facts: TraceFacts): void {
    this.recorder?.record(facts);
    if (this.status.tracing) this.add({ ...facts, atMs: this.clock.wallMs() });
  }

  private add(item: FeedItem): void {
    if (this.backlog.length < BACKLOG_ITEMS) this.backlog.push(item);
    else this.dropped++;
    if (this.sending) return;
    this.sending = true;
    this.clock.defer(this.send);
  }

  private readonly send = (): void => {
    const items = this.backlog;
    this.backlog = [];
    if (this.dropped > this.droppedReported) {
      items.push({ type: "dropped", count: this.dropped - this.droppedReported, atMs: this.clock.wallMs() });
      this.droppedReported = this.dropped;
    }
    this.sending = items.length > 0;
    if (this.sending) this.supervisor.request("report", items, this.send);
  };
}
