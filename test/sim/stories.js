import * as assert from "uvu/assert";
import { SimCluster } from "./cluster.js";
import { Ledger } from "./workloads/ledger.js";

/** Compacts after a handful of writes, so that a member that was away needs a snapshot of several chunks. */
export const FORGETFUL = { limits: { retainedBytes: 0, snapshotAfterBytes: 1500 }, chunkBytes: 30 };

/** A cluster with the ledger's machines, for a test to drive by hand. */
export class Story extends SimCluster {
  constructor(options) {
    super({ Workload: Ledger, ...options });
  }

  static settled(size, options) {
    const story = new Story(options);
    for (const node of story.add(size)) node.start();
    story.settle();
    // Long enough for the leader to have heard from everyone, and for the disks to have gone quiet.
    story.run(2000);
    return story;
  }

  /** The row that a write made. It must succeed. */
  write(node, key) {
    return this.succeed(this.workload.write(node, key));
  }

  /** Writes each of the first few keys, over and over. */
  writeMany(node, count) {
    for (let written = 0; written < count; written++) this.write(node, written % 6);
  }

  read(node, key) {
    return this.succeed(this.workload.read(node, key));
  }

  succeed(call) {
    const { ok, value, failure } = this.outcomeOf(call);
    assert.ok(ok, failure?.message);
    return value;
  }

  failureOf(call) {
    const { ok, failure } = this.outcomeOf(call);
    assert.not.ok(ok, "it should have failed");
    return failure;
  }

  get voterIds() {
    const voters = this.leader.status.members.filter(({ voter }) => voter);
    return voters.map(({ id }) => id).sort();
  }

  get clusterIds() {
    return [...new Set(this.running.map(({ status }) => status.clusterId))];
  }
}

export function idsOf(nodes) {
  return nodes.map(({ id }) => id).sort();
}
