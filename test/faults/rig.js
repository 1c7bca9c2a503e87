import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as assert from "uvu/assert";
import { CLUSTER_PORT_OFFSET } from "#src/model/ports.js";
import { eventually } from "../support/eventually.js";
import { freePorts } from "../support/ports.js";
import { CLUSTER_ENV, ServerProcess } from "../support/process.js";
import { metric, temporaryDirectory } from "../support/server.js";
import { startProxy } from "../support/tcp-proxy.js";

const VOLATILE_DISK = fileURLToPath(new URL("volatile-disk.cjs", import.meta.url));
/** Frequent snapshots, so that a short run compacts its log and a node that was away needs one. */
const SETTINGS = { MUSTER_ACCEPTORS: "1", MUSTER_SNAPSHOT_AFTER_KB: "32", MUSTER_HEALTH_CHECKS: "off" };

export const raftMetric = (node, name, labels) => metric(node, `muster_raft_${name}`, labels);
export const patiently = (check) => eventually(check, 60_000);

/** Real nodes that lose unsynced bytes when killed, each with a proxy before its cluster port. */
class Rig {
  nodes = [];
  proxies = [];
  #isCut = () => false;
  #isRefused = () => false;

  async add(port, clusterPort, members) {
    const node = new ServerProcess({
      port,
      flags: ["--cluster-port", clusterPort],
      env: {
        ...SETTINGS,
        ...(members && { ...CLUSTER_ENV, MUSTER_MEMBERS: members }),
        NODE_OPTIONS: `--require ${JSON.stringify(VOLATILE_DISK)}`,
        FAIL_SYNC_WHILE: join(temporaryDirectory(), "failing"),
      },
    });
    node.clusterPort = clusterPort;
    const filter = (connection, direction, bytes) => {
      if (this.#isRefused(node)) return connection.cut();
      // A dialer names itself and its channel in its first frame.
      if (direction === "request") {
        connection.isControl ||= bytes.includes("raft-control");
        connection.dialer ??= this.nodes.find(({ address }) => bytes.includes(address));
      }
      connection.lostBytes ||=
        connection.dialer !== undefined && this.#isCut(connection.dialer, node, connection);
      return connection.lostBytes ? undefined : bytes;
    };
    this.nodes.push(node);
    this.proxies.push(
      await startProxy({ port: port + CLUSTER_PORT_OFFSET, targetPort: clusterPort, filter }),
    );
  }

  /** Silently drops what one node sends to another, wherever `isCut(from, to, { isControl })`. */
  cut(isCut) {
    this.#isCut = isCut;
  }

  /** Resets every connection to the cluster port of a node for which `isRefused(node)`. */
  refuse(isRefused) {
    this.#isRefused = isRefused;
  }

  isolate(...side) {
    this.cut((from, to) => side.includes(from) !== side.includes(to));
  }

  heal() {
    this.#isCut = this.#isRefused = () => false;
    this.resetLinks(({ lostBytes }) => lostBytes);
  }

  resetLinks(isChosen = () => true) {
    for (const link of this.proxies.flatMap(({ connections }) => [...connections])) {
      if (isChosen(link)) link.cut();
    }
  }

  others(...excluded) {
    return this.nodes.filter((node) => !excluded.includes(node));
  }

  start(nodes = this.nodes) {
    return Promise.all(nodes.map((node) => node.spawn().ready()));
  }

  kill(nodes = this.nodes) {
    return Promise.all(nodes.map((node) => node.child && node.stop("SIGKILL")));
  }

  async close() {
    await this.kill();
    await Promise.all(this.proxies.map((proxy) => proxy.close()));
  }

  leader(among = this.nodes) {
    return patiently(async () => {
      const leads = await Promise.all(among.map((node) => raftMetric(node, "role", '"leader"')));
      assert.is(leads.filter(Boolean).length, 1);
      return among[leads.indexOf(1)];
    });
  }

  /** Waits until every node sees them all, and no other, as voters. */
  allVote() {
    return patiently(async () => {
      for (const node of this.nodes) {
        assert.equal(
          [await raftMetric(node, "voters"), await raftMetric(node, "learners")],
          [this.nodes.length, 0],
        );
        assert.is(await raftMetric(node, "role", '"learner"'), 0);
      }
    });
  }
}

/** Its nodes are not started yet. One node is a standalone. */
export async function openRig(size) {
  const spare = await freePorts(size * 2);
  const ports = spare.splice(0, size);
  const members = size > 1 ? ports.map((port) => `127.0.0.1:${port}`).join() : undefined;
  const rig = new Rig();
  for (const port of ports) await rig.add(port, spare.pop(), members);
  return rig;
}

/** A failure of `body` shows the nodes' logs. */
export async function withRig(size, body) {
  const rig = await openRig(size);
  try {
    await body(rig);
  } catch (error) {
    for (const { address, output } of rig.nodes) console.error(`--- ${address}\n${output.slice(-4000)}`);
    throw error;
  } finally {
    await rig.close();
  }
}

/** Every list that a subscriber was sent holds each of these ports once, healthy. */
export function neverMissed({ lists }, ports) {
  assert.ok(lists.length > 0);
  for (const { hosts } of lists) {
    const shown = hosts.filter(({ port, healthy }) => healthy && ports.includes(port));
    assert.equal(shown.map(({ port }) => port).sort(), ports.toSorted());
  }
}
