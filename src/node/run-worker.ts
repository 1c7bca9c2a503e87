import { systemClock } from "../base/clock.js";
import { replyWith } from "../operations/reply-with.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import { ConsensusClient } from "../runtime/consensus-client.js";
import { Feed } from "../runtime/feed.js";
import type { Metrics } from "../runtime/metrics.js";
import { NodeStatus } from "../runtime/node-status.js";
import { SUPERVISOR } from "../runtime/protocols/supervisor.js";
import { threadAddress } from "../runtime/protocols/thread.js";
import { Recorder } from "../runtime/recorder.js";
import type { Hosted } from "./hosts/host.js";
import { measureThread } from "./hosts/thread-metrics.js";
import { loadHost, threadsOf } from "./placement.js";
import { trimHeapOnceIdle } from "./trim-heap.js";
import { openOffice, type WorkerOrders } from "./worker-orders.js";

/** Hosts the threads that the placement table gives to this worker. */
export function runWorker({ worker, settings, channels, statusMemory, stampsMemory }: WorkerOrders): void {
  // The host process may have been started with rejections set to be ignored.
  process.on("unhandledRejection", (error) => {
    throw error;
  });
  const office = openOffice(worker, settings, channels);
  const status = new NodeStatus(statusMemory);
  const stamps = new ChangeStamps(stampsMemory);

  const placed = threadsOf(settings);
  const threads = placed.map(({ name }) => name);

  for (const thread of placed.filter((one) => one.worker === worker)) {
    const recorder =
      settings.eventsMb > 0 ? new Recorder(systemClock, office, status, thread.name) : undefined;
    const feed = new Feed(systemClock, status, office.mailbox(SUPERVISOR), recorder);
    const world = { clock: systemClock, office, status, log: feed.log, trace: feed };
    const metrics: Metrics = [];
    measureThread(metrics, thread.name, feed);

    let client: ConsensusClient | undefined;
    const consensus = (): ConsensusClient => {
      client ??= new ConsensusClient(office, thread.name, systemClock);
      return client;
    };
    let hosted: Hosted | undefined;
    const start = async (): Promise<void> => {
      const host = await loadHost(thread);
      const context = { world, settings, thread, threads, consensus, stamps, metrics };
      if (thread.kind === "state") await (await import("./hosts/process-metrics.js")).measureProcess(context);
      hosted = await host(context);
      trimHeapOnceIdle();
    };
    const stop = async (): Promise<void> => hosted?.stop();
    office.host(threadAddress(thread.name), {
      start: (_nothing, reply) => replyWith(reply, start()),
      stop: (_nothing, reply) => replyWith(reply, stop()),
      metrics: (_nothing, reply) => reply.ok(metrics.map((collect) => collect())),
    });
  }
}
