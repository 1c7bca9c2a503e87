import { once } from "node:events";
import net from "node:net";
import { Client, credentials } from "@grpc/grpc-js";
import fc from "fast-check";
import { pack } from "msgpackr";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { GRPC_PORT_OFFSET } from "#src/model/ports.js";
import { dial } from "#src/peers/dial.js";
import { encodeHello, LINK_METHOD } from "#src/peers/frames.js";
import { freePort } from "../support/ports.js";
import { raftMetric, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

const ADDRESS = `127.0.0.1:${await freePort()}`;
const STRANGER = {
  identity: { nodeId: "stranger", clusterId: undefined, address: ADDRESS },
  secrets: ["not the secret of this cluster"],
  versions: { oldest: 1, newest: 1 },
};
/** A joining node's first message, which would change the membership if it were taken. */
const GREETING = pack({
  clusterId: null,
  from: "stranger",
  to: null,
  address: ADDRESS,
  featureLevel: 1,
  body: { type: "greeting" },
});

async function sendFrames(port, frames) {
  const client = new Client(`127.0.0.1:${port}`, credentials.createInsecure());
  const { path, requestSerialize, responseDeserialize } = LINK_METHOD;
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  const ended = new Promise((resolve) => call.on("status", resolve));
  call.on("error", () => {}).resume();
  for (const frame of frames) call.write(frame);
  await ended;
  client.close();
}

async function sendBytes(port, bytes) {
  const socket = net.connect(port, "127.0.0.1").resume();
  socket.end(bytes);
  await once(socket, "close").catch(() => "a reset is a refusal too");
}

async function tryEveryPort(node) {
  const hello = encodeHello({ oldestVersion: 1, newestVersion: 1, nodeId: "stranger", channel: "raft" });
  const batch = { piece: GREETING, proofs: [Buffer.alloc(32)] };
  const noise = fc.uint8Array({ minLength: 1, maxLength: 5000, size: "max" });
  for (const port of [node.port, node.port + GRPC_PORT_OFFSET, node.clusterPort]) {
    const outcome = await dial(`127.0.0.1:${port}`, STRANGER, { channel: "raft" }).catch((error) => error);
    assert.instance(outcome, Error);
    await sendFrames(port, [{ hello }, batch, batch]);
    await sendFrames(port, [{ hello: Buffer.alloc(8 * 1024 * 1024) }]);
    for (const bytes of fc.sample(noise, { seed: 1, numRuns: 5 })) await sendBytes(port, bytes);
  }
}

test("without the secret, no port takes a peer's messages, and the cluster goes on unchanged", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      const [witness] = await rig.start();
      // A starved machine can cause an election by itself. The stranger would cause one in every round.
      for (let round = 1; ; round++) {
        await workload.progress();
        const term = await raftMetric(witness, "term");
        for (const node of rig.nodes) await tryEveryPort(node);
        await workload.progress();
        if ((await raftMetric(witness, "term")) === term) break;
        assert.ok(round < 3, "the term changed in every round");
      }
      await rig.allVote();
      for (const node of rig.nodes) assert.match(node.output, "refused a connection to the cluster port");
    }),
  ));

test.run();
