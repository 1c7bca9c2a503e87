import { Discovery } from "../../distro/discovery.js";
import { Configs } from "./configs.js";
import { Instances } from "./instances.js";
import { Ledger } from "./ledger.js";

/**
 * A workload is a class, made with the `SimCluster` once per run, that draws all randomness from
 * `cluster.chance` and throws when a promise is broken:
 *
 * - `start(node)` runs at each start of a node. It may host actors on `node.threads` and keep what
 *   should outlive a crash in `node.files`. It returns the node's state machines by name.
 * - `act(node)` does something that a client might, on a running node.
 * - `verify()` runs once the faults have ended and the cluster has settled. It may run the cluster on.
 * - `static faultyMs`, if given, is how long the faults last.
 * - `static suiteSeeds`, if given, is how many seeds `npm test` can afford.
 */
export const WORKLOADS = { configs: Configs, discovery: Discovery, instances: Instances, ledger: Ledger };
