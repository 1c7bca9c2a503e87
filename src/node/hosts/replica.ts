import { ReplicaActor } from "../../actors/replica.js";
import type { Machines } from "../../model/state-machine.js";
import { LocalFileSystem } from "../../storage/local-file-system.js";
import { SnapshotFiles } from "../../storage/snapshot-files.js";
import type { HostContext } from "./host.js";

export function hostReplica({ world, settings }: HostContext, machines: Machines): ReplicaActor {
  const { office, clock } = world;
  const { dataDir } = settings;
  const snapshots = new SnapshotFiles(new LocalFileSystem(dataDir), clock);
  return new ReplicaActor({ office, clock, machines, snapshots, dataDir });
}
