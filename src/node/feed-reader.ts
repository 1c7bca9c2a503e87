import type { Logger } from "pino";
import type { TraceEvent } from "../model/trace.js";
import type { NodeStatus } from "../runtime/node-status.js";
import type { FeedItem } from "../runtime/protocols/supervisor.js";

/** If it returns a promise, that is not waited for. */
export type TraceListener = (event: TraceEvent) => unknown;

/** Hands the threads' log lines to the logger and their trace events to whoever listens. */
export class FeedReader {
  private readonly listeners = new Set<TraceListener>();

  constructor(
    private readonly logger: Logger,
    private readonly status: NodeStatus,
  ) {
    if (status.logs("debug")) this.listen(({ type, atMs: _, ...fields }) => logger.debug(fields, type));
  }

  listen(listener: TraceListener): () => void {
    let hasThrown = false;
    const complain = (error: unknown): void => {
      if (!hasThrown)
        this.logger.warn({ err: error }, "a trace listener threw; its later errors are not logged");
      hasThrown = true;
    };
    const guarded = (event: TraceEvent): void => {
      try {
        const result = listener(event);
        if (result instanceof Promise) result.catch(complain);
      } catch (error) {
        complain(error);
      }
    };
    this.listeners.add(guarded);
    this.status.tracing = true;
    return () => {
      this.listeners.delete(guarded);
      this.status.tracing = this.listeners.size > 0;
    };
  }

  read(items: FeedItem[]): void {
    for (const item of items) {
      if (item.type === "log") this.logger[item.level](item.fields, item.message);
      else for (const listener of this.listeners) listener(item);
    }
  }
}
