import { test } from "uvu";
import * as assert from "uvu/assert";
import { HealthChecksActor } from "#src/actors/health-checks.js";
import { ManualClock } from "../support/manual-clock.js";

const MEMBERS = ["a", "b", "c"].map((id) => ({ id, voter: true }));

/** A node whose 60 instances all refuse connections. `barriers` are answered by the test. */
function rig(nodeId, followers = []) {
  const clock = new ManualClock();
  const instances = new Map();
  for (let port = 1; port <= 60; port++) {
    instances.set(`127.0.0.1:${port}`, { ip: "127.0.0.1", port, cluster: "DEFAULT", healthy: true });
  }
  const services = new Map([["orders", { instances, clusters: new Map() }]]);
  const node = { clock, probed: [], barriers: [], commands: [] };
  const consensus = {
    view: { leaderId: "a" },
    watch(watcher) {
      node.setLeader = (leaderId) => {
        consensus.view = { leaderId };
        watcher();
      };
    },
    whenCurrent: (done) => node.barriers.push(done),
    submit: (_machine, command) => node.commands.push(command),
  };
  const raft = {
    request: (_kind, _message, done) => done({ ok: true, value: { nodeId, members: MEMBERS, followers } }),
  };
  new HealthChecksActor(
    { clock, status: {}, office: { mailbox: () => raft } },
    { healthCheckIntervalMs: 1000, healthChecksPerSecond: 5000 },
    {
      consensus,
      services: () => services,
      switchedOn: () => true,
      probe({ port }, done) {
        node.probed.push(port);
        clock.defer(() => done({ outcome: "down" }));
      },
    },
  );
  clock.advance(1500);
  return node;
}

test("each instance is checked by one node, and the leader covers for one that it cannot reach", () => {
  const everyPort = Array.from({ length: 60 }, (_, index) => index + 1);
  const checkedBy = (...nodes) => nodes.flatMap(({ probed }) => probed).sort((a, b) => a - b);
  assert.equal(checkedBy(rig("a"), rig("b"), rig("c")), everyPort);
  assert.equal(checkedBy(rig("a", [{ id: "c", reachable: false }]), rig("b")), everyPort);
});

test("changes found together are committed as one entry", () => {
  const { barriers, commands, probed } = rig("b");
  barriers[0]({ ok: true });
  assert.equal(
    commands.map(({ changes }) => changes.map(({ address }) => address.port)),
    [probed],
  );
});

test("a node that was cut off checks nothing, and never commits what it saw then", () => {
  const node = rig("b");
  node.setLeader(null);
  node.probed.length = 0;
  node.clock.advance(10_000);
  assert.equal(node.probed, []);
  node.setLeader("a");
  node.barriers[0]({ ok: true });
  assert.equal(node.commands, []);
});

test("nothing is committed unless a majority confirms the leader", () => {
  const { barriers, commands } = rig("b");
  barriers[0]({ ok: false });
  assert.equal(commands, []);
});

test.run();
