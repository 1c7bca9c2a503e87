import type { MessagePort } from "node:worker_threads";
import { systemClock } from "../base/clock.js";
import { type Batch, PostOffice } from "../runtime/post-office.js";
import { router } from "./placement.js";
import type { Settings } from "./settings/resolve.js";

/** A channel to every other worker of the node and to the main thread, by name. */
export type Channels = Record<string, MessagePort>;

/** What the supervisor gives a worker when it starts it. */
export interface WorkerOrders {
  worker: string;
  settings: Settings;
  channels: Channels;
  statusMemory: SharedArrayBuffer;
  stampsMemory: SharedArrayBuffer;
}

export function openOffice(worker: string, settings: Settings, channels: Channels): PostOffice {
  const office = new PostOffice(systemClock, worker, router(settings));
  for (const [other, channel] of Object.entries(channels)) {
    office.connect(other, (batch) => channel.postMessage(batch));
    channel.on("message", (batch: Batch) => office.receive(other, batch));
  }
  return office;
}
