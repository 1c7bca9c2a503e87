import { getHeapStatistics } from "node:v8";
import { ServerError } from "../../base/errors.js";

/** A request's text is on the heap up to three times: as sent, and after each of two decodings. */
const HEAP_SHARE = 1 / 8;

/** Bounds the bytes of long polls, which stay in memory for minutes but do not count as requests in progress. */
export class HeldRequests {
  private readonly maxBytes: number;
  private bytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = Math.min(maxBytes, getHeapStatistics().heap_size_limit * HEAP_SHARE);
  }

  async hold<Result>(bytes: number, wait: () => Promise<Result>): Promise<Result> {
    if (this.bytes + bytes > this.maxBytes)
      throw new ServerError("overloaded", "too many long polls are waiting; retry shortly");
    this.bytes += bytes;
    try {
      return await wait();
    } finally {
      this.bytes -= bytes;
    }
  }
}
