import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLUSTER_PORT_OFFSET } from "#src/model/ports.js";
import { PeerListener } from "#src/peers/listener.js";
import { clusterEndpoint, PeerNetwork } from "#src/peers/network.js";
import { eventually } from "../support/eventually.js";
import { ManualClock } from "../support/manual-clock.js";
import { credentials, recordingLog } from "./support.js";

async function startPeer(name, { port = 0, ...options } = {}) {
  const peer = { log: recordingLog(), clock: new ManualClock(), received: [], events: [], dials: 0 };
  const own = () => {
    const base = credentials(name, options);
    return { ...base, identity: { ...base.identity, address: peer.address } };
  };
  const network = new PeerNetwork({
    channel: "test",
    credentials() {
      peer.dials++;
      return own();
    },
    clock: peer.clock,
    log: peer.log,
    onMessage: (message) => peer.received.push(message),
    onLink: (_address, up) => peer.events.push(up),
  });
  const channels = { test: (link) => network.accept(link) };
  const listener = await PeerListener.open({
    host: "127.0.0.1",
    port,
    credentials: own,
    log: peer.log,
    channels,
  });
  return Object.assign(peer, {
    port: listener.port,
    address: `127.0.0.1:${listener.port - CLUSTER_PORT_OFFSET}`,
    send: (to, message) => network.send(to.address, message),
    close() {
      network.close();
      return listener.close();
    },
  });
}

test("the first messages wait for the link, and a peer that restarts is reached again", async () => {
  const [a, b] = [await startPeer("a"), await startPeer("b")];
  a.send(b, 1);
  a.send(b, 2);
  await eventually(() => assert.equal(b.received, [1, 2]));
  await b.close();
  await eventually(() => assert.equal(a.events, [true, false]));
  a.send(b, "dropped");

  // The clock stands still: hearing from the peer is what ends the pause.
  const restarted = await startPeer("b", { port: b.port });
  restarted.send(a, "back");
  await eventually(() => assert.equal(a.received, ["back"]));
  a.send(b, 3);
  await eventually(() => assert.equal(restarted.received, [3]));
  assert.equal(a.events, [true, false, true]);
  await Promise.all([a.close(), restarted.close()]);
});

test("a refused node backs off, and says why once", async () => {
  const [a, b] = [await startPeer("a"), await startPeer("b", { clusterId: "green" })];
  const dialedAtMs = [];
  await eventually(() => {
    a.send(b, "hello");
    if (a.dials > dialedAtMs.length) dialedAtMs.push(a.clock.nowMs);
    a.clock.advance(25);
    assert.is(a.dials, 5);
  });
  assert.ok(dialedAtMs[4] - dialedAtMs[3] >= 200);
  assert.is(a.log.lines.length, 1);
  assert.match(a.log.lines[0], /refuse each other.*cluster green/);
  assert.equal(b.received, []);
  await Promise.all([a.close(), b.close()]);
});

test("the cluster port is found from a name or an IPv6 address", () => {
  assert.equal(["node-1:8848", "[::1]:80"].map(clusterEndpoint), ["node-1:9849", "[::1]:1081"]);
});

test.run();
