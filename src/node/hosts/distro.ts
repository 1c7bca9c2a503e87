import { DistroActor } from "../../actors/distro.js";
import { Checkpoints } from "../../actors/distro-checkpoints.js";
import type { Peers } from "../../actors/distro-peers.js";
import type { NamingActor } from "../../actors/naming.js";
import type { Page } from "../../distro/checkpoint.js";
import type { PeerState } from "../../model/peer-view.js";
import { counter, gauge } from "../../runtime/metrics.js";
import { CheckpointFile } from "../../storage/checkpoint-file.js";
import { LocalFileSystem } from "../../storage/local-file-system.js";
import { byLabel } from "./by-label.js";
import type { HostContext, Hosted } from "./host.js";

export function hostDistro(context: HostContext, naming: NamingActor, peers: Peers): Hosted {
  const { world, settings, metrics } = context;
  const consensus = context.consensus();
  const file = new CheckpointFile<Page>(new LocalFileSystem(settings.dataDir));
  const checkpoints = new Checkpoints(
    world,
    naming,
    {
      read: () => file.read(),
      save: (pages, afresh, done) => void file.save(pages, afresh).then(() => done(), done),
    },
    settings.checkpointMs,
  );
  // Without a secret there can be no peers to load from.
  if (settings.clusterSecret !== undefined) world.status.hold("loading");
  const distro = new DistroActor(world, naming, peers, consensus, () => world.status.release("loading"));

  const { core, counts } = distro;
  const others = (): PeerState[] => peers.view.members.filter(({ id }) => id !== peers.view.self);
  gauge(
    metrics,
    "muster_peer_reachable",
    "1 while a member exchanges ephemeral instances with this node",
    () => others().map(({ address, reachable }) => [{ peer: address }, Number(reachable)]),
  );
  gauge(metrics, "muster_distro_backlog", "Changes waiting to be sent to a member", () =>
    others().map(({ id, address }) => [{ peer: address }, core.peers.get(id)?.backlog ?? 0]),
  );
  gauge(
    metrics,
    "muster_distro_owners_in_grace",
    "Runs of nodes that have vanished and whose instances are still listed",
    () => [...naming.core.copies.values()].filter(({ vanished }) => vanished).length,
  );
  counter(metrics, "muster_distro_letters_total", "Batches sent to members", () =>
    byLabel("outcome", { delivered: counts.delivered, lost: counts.lost }),
  );
  counter(metrics, "muster_distro_changes_total", "Changes delivered to members", () => counts.changes);
  counter(
    metrics,
    "muster_distro_repairs_total",
    "Times that a digest showed a copy to have drifted",
    () => core.counts.repairs,
  );
  counter(
    metrics,
    "muster_distro_dropped_backlogs_total",
    "Times that a member fell too far behind to be sent each change",
    () => core.counts.droppedBacklogs,
  );
  counter(
    metrics,
    "muster_distro_evictions_total",
    "Vanished owners whose grace has ended",
    () => core.counts.evictions,
  );
  counter(
    metrics,
    "muster_forwarded_heartbeats_total",
    "Heartbeat requests that belonged to another node",
    () => byLabel("outcome", naming.beats.counts),
  );
  counter(metrics, "muster_checkpoints_total", "Saves of the ephemeral instances", () =>
    byLabel("outcome", checkpoints.saves),
  );

  return {
    async stop(): Promise<void> {
      await Promise.all([
        new Promise<void>((done) => distro.flush(done)),
        new Promise<void>((done) => checkpoints.stop(done)),
      ]);
    },
  };
}
