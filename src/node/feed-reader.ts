import type { Logger } from "pino";
import type { LogLevel } from "../base/log.js";
import type { TraceEvent } from "../model/trace.js";
import type { NodeStatus } from "../runtime/node-status.js";
import type { FeedItem, LogLevelChange } from "../runtime/protocols/supervisor.js";

/** If it returns a promise, that is not waited for. */
export type TraceListener = (event: TraceEvent) => unknown;

/** Hands the threads' log lines to the logger and their trace events to whoever listens. */
export class FeedReader {
  private readonly listeners = new Set<TraceListener>();
  private stopLoggingEvents: (() => void) | undefined;
  private reversion: NodeJS.Timeout | undefined;

  constructor(
    private readonly logger: Logger,
    private readonly status: NodeStatus,
    private readonly startingLevel: LogLevel,
  ) {
    this.setLevel({ level: startingLevel });
  }

  get level(): LogLevel {
    return this.logger.level as LogLevel;
  }

  setLevel({ level, forSeconds }: LogLevelChange): void {
    const { logger } = this;
    logger.level = level;
    this.status.logLevel = level;
    this.stopLoggingEvents?.();
    this.stopLoggingEvents =
      level === "debug"
        ? this.listen(({ type, atMs: _, ...fields }) => type !== "audit" && logger.debug(fields, type))
        : undefined;
    clearTimeout(this.reversion);
    if (forSeconds)
      this.reversion = setTimeout(
        () => this.setLevel({ level: this.startingLevel }),
        forSeconds * 1000,
      ).unref();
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
