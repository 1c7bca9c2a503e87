import { LogWriter } from "../../actors/log-writer.js";
import { RaftActor } from "../../actors/raft.js";
import { ServerError } from "../../base/errors.js";
import { limitsWithin } from "../../raft/limits.js";
import { gauge } from "../../runtime/metrics.js";
import { watchFreeSpace } from "../../storage/free-space.js";
import { LocalFileSystem } from "../../storage/local-file-system.js";
import { recover } from "../../storage/recovery.js";
import { nextSnapshotBytes } from "../../storage/snapshot-files.js";
import { MemberSourceWatch } from "../member-source-watch.js";
import { firstSeeds, memberSourceOf } from "../member-sources.js";
import { unseededRandom } from "../random.js";
import type { HostContext, Hosted } from "./host.js";
import { measureRaft, measureSyncs } from "./raft-metrics.js";

const MIB = 2 ** 20;

/** Resolves once a lone node is ready. A cluster's node starts without its peers, and is ready later. */
function trackReadiness({ world: { status }, consensus }: HostContext, seeksOthers: boolean): Promise<void> {
  status.hold("catching-up");
  return new Promise((resolve) =>
    consensus().watch(({ ready, members }) => {
      if (ready) status.release("catching-up");
      else status.hold("catching-up");
      if (ready || seeksOthers || members.length > 1) resolve();
    }),
  );
}

export async function hostRaft(context: HostContext): Promise<Hosted> {
  const { world, settings, thread, metrics } = context;
  const { office, clock, log } = world;
  const { dataDir, clusterSecret, advertise: address } = settings;
  const files = new LocalFileSystem(dataDir);
  const { recovered, tail, droppedTornBatch } = recover(files);
  if (droppedTornBatch) log.warn({ dataDir }, "dropped an unfinished, unacknowledged write from the log");
  const source = memberSourceOf(settings);
  const seeds = await firstSeeds(settings, source, Boolean(recovered.state?.founding));
  const store = new LogWriter(dataDir, tail, {
    onSynced: measureSyncs(metrics),
    onNoRoom: (): void =>
      log.error({ dataDir }, "the log waits for room: the disk is full, or a quota is used up"),
    onFailure(error: Error): void {
      throw error;
    },
  });

  // A standalone node is spared the memory and start-up time of gRPC on this thread.
  const peers = clusterSecret
    ? (await import("./raft-peers.js")).createRaftPeers(context, {
        inputs: () => actor,
        identity() {
          const { nodeId, clusterId } = actor.reporter.status;
          return { nodeId, clusterId: clusterId ?? undefined, address };
        },
      })
    : undefined;
  const actor: RaftActor = new RaftActor({
    office,
    clock,
    random: unseededRandom,
    log,
    store,
    peers: peers ?? { send(): void {} },
    recovered,
    address,
    seeds,
    limits: limitsWithin(thread.heapMb * MIB, settings.snapshotAfterKb * 1024),
  });
  if (!peers && actor.raft.log.membership.members.some(({ id }) => id !== actor.raft.id)) {
    throw new ServerError("cannot-start", `${dataDir} belongs to a cluster: set MUSTER_CLUSTER_SECRET`);
  }
  measureRaft(metrics, () => actor.reporter.status);
  const storedBytes = nextSnapshotBytes(files);
  const needs = {
    reserveBytes: settings.diskReserveMb * MIB,
    snapshotBytes: (): number => actor.savedSnapshotBytes ?? storedBytes,
  };
  gauge(metrics, "muster_disk_free_bytes", "Free space where the data directory is", () => files.freeBytes());
  gauge(
    metrics,
    "muster_disk_needed_bytes",
    "Free space below which durable writes are refused",
    () => needs.reserveBytes + needs.snapshotBytes(),
  );
  const space = watchFreeSpace(files, clock, needs, ({ full, ...bytes }) => {
    actor.setDiskFull(full);
    if (full) log.error({ dataDir, ...bytes }, "the disk is nearly full; durable writes are refused");
    else log.info({ dataDir, ...bytes }, "the disk has room again");
  });
  const seeksOthers = seeds.addresses.length > 0 || seeds.expectedCount !== undefined;
  await Promise.all([peers?.listen(), trackReadiness(context, seeksOthers)]);
  const sourceWatch = source && new MemberSourceWatch(world, context.consensus(), source, seeds);

  return {
    async stop(): Promise<void> {
      space.cancel();
      sourceWatch?.cancel();
      actor.stop();
      await Promise.all([peers?.close(), store.close()]);
    },
  };
}
