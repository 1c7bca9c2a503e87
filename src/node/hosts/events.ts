import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Peers } from "../../actors/distro-peers.js";
import { every } from "../../base/clock.js";
import { SHELF_NAMES, SHELVES, type Shelf, shelvesHolding } from "../../model/event-shelves.js";
import type { Trace } from "../../model/trace.js";
import { counter, gauge } from "../../runtime/metrics.js";
import { EVENTS, recorderAddress } from "../../runtime/protocols/events.js";
import { listSegments, type NumberedSegment } from "../../storage/event-segments.js";
import { EventShelf } from "../../storage/event-shelf.js";
import { PRIVATE_FILE_MODE } from "../../storage/local-file-system.js";
import { byLabel } from "./by-label.js";
import type { HostContext, Hosted } from "./host.js";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;
const PRUNE_EVERY_MS = 3_600_000;
/** Found at start, it shows that the last run did not stop cleanly. */
const RUNNING = "running";

function tracePeers(trace: Trace, peers: Peers): void {
  const inTouch = new Map<string, boolean>();
  peers.watch(({ members }) => {
    for (const { id, address, reachable } of members) {
      const was = inTouch.get(id);
      if (was === !reachable)
        trace.emit({ type: "node", change: was ? "peer-lost" : "peer-back", peer: address, peerId: id });
      if (reachable || was) inTouch.set(id, reachable);
    }
  });
}

function openShelves(
  { world, settings }: HostContext,
  directory: string,
  found: NumberedSegment[],
): Map<Shelf, EventShelf> {
  const audited = shelvesHolding(["audit"]);
  const open = (shelf: Shelf): EventShelf => {
    // It is small, and tells what was done about the full disk.
    const isVital = shelf === "administration";
    const rules = {
      directory,
      shelf,
      maxBytes: settings.eventsMb * MIB * SHELVES[shelf].share,
      maxAgeMs: (audited.includes(shelf) ? settings.auditDays : settings.eventsDays) * DAY_MS,
      reserveBytes: isVital ? 0 : settings.diskReserveMb * MIB,
      durable: isVital,
    };
    return new EventShelf(
      world.clock,
      rules,
      found.filter((segment) => segment.shelf === shelf),
    );
  };
  return new Map(settings.eventsMb === 0 ? [] : SHELF_NAMES.map((shelf) => [shelf, open(shelf)]));
}

/** Keeps this node's history. Nothing depends on it, so no fault in its files stops the node. */
export async function hostEvents(context: HostContext, peers: Peers): Promise<Hosted> {
  const { world, settings, threads, metrics } = context;
  const { clock, office, log, trace } = world;
  const directory = join(settings.dataDir, "events");
  const marker = join(directory, RUNNING);
  const isKept = settings.eventsMb > 0;
  const hasCrashed = existsSync(marker);
  const complain = ({ message }: Error): void =>
    log.warn({ directory, reason: message }, "cannot write the history of events");

  let found: NumberedSegment[] = [];
  try {
    if (isKept) {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      found = await listSegments(directory);
      await writeFile(marker, "", { mode: PRIVATE_FILE_MODE });
    }
  } catch (error) {
    complain(error as Error);
  }
  const shelves = openShelves(context, directory, found);
  const all = [...shelves.values()];
  const counts = { written: 0, lost: 0 };
  const untold = new Map<Shelf, number>();

  const settle = async (): Promise<void> => {
    if (!isKept) return;
    await Promise.all(
      threads.map((thread) => office.mailbox(recorderAddress(thread)).ask("flush", undefined)),
    );
    await Promise.all(all.map((shelf) => shelf.settle()));
  };
  office.host(EVENTS, {
    append({ shelf, count, ...events }, reply): void {
      (shelves.get(shelf) as EventShelf).append(events, (error) => {
        const lost = untold.get(shelf) ?? 0;
        counts[error ? "lost" : "written"] += count;
        untold.set(shelf, error ? lost + count : 0);
        if (error && lost === 0) complain(error);
        if (!error && lost > 0) trace.emit({ type: "dropped", count: lost });
        reply.ok();
      });
    },
    settle: (_nothing, reply) => void settle().then(() => reply.ok(all.flatMap((shelf) => shelf.coverage()))),
    segments: (wanted, reply) =>
      reply.ok(
        wanted
          .flatMap((name) => shelves.get(name) ?? [])
          .flatMap(({ segments, keptFromMs }) => segments.map((segment) => ({ ...segment, keptFromMs }))),
      ),
  });
  const prune = (): void => {
    for (const shelf of all) void shelf.settle();
  };
  prune();
  const pruning = every(clock, PRUNE_EVERY_MS, prune);

  counter(metrics, "muster_events_total", "Events given to the history's files", () =>
    byLabel("outcome", counts),
  );
  gauge(metrics, "muster_events_bytes", "Size of each shelf of the history", () =>
    [...shelves].map(([shelf, { bytes }]) => [{ shelf }, bytes]),
  );
  trace.emit({ type: "node", change: hasCrashed ? "recovered" : "started" });
  tracePeers(trace, peers);

  return {
    async stop(): Promise<void> {
      pruning.cancel();
      trace.emit({ type: "node", change: "stopped" });
      await settle();
      await Promise.all(all.map((shelf) => shelf.close()));
      await rm(marker).catch(() => {});
    },
  };
}
