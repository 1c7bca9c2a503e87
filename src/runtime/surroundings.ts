import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import type { Trace } from "../model/trace.js";
import type { NodeStatus } from "./node-status.js";
import type { PostOffice } from "./post-office.js";

/** What every actor is handed, by a real thread or by the simulator. */
export interface Surroundings {
  clock: Clock;
  office: PostOffice;
  status: NodeStatus;
  log: Log;
  trace: Trace;
}
