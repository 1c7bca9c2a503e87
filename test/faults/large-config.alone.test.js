import assert from "node:assert/strict";
import { MAX_CONTENT_BYTES } from "#src/model/config.js";
import { md5 } from "../support/config-commands.js";
import { connect } from "../support/config-sdk.js";
import { startProcesses } from "../support/process.js";
import { metric } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("the largest config on three nodes");
let nodes;
let sdks = [];

test.before(async () => {
  nodes = await startProcesses(3, { flags: ["--acceptors", "1", "--snapshot-after-kb", "1024"] });
  sdks = await Promise.all(nodes.map((node) => connect(node)));
});

test.after(async () => {
  await Promise.all(sdks.map(({ connection }) => connection.close()));
  await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
});

const onEach = (...name) => Promise.all(nodes.map((node) => metric(node, ...name)));

test("a config of 10 MiB reaches every node without an election", async () => {
  const termsBefore = await onEach("muster_raft_term");
  const follower = (await onEach("muster_raft_role", 'role="leader"')).indexOf(0);
  const content = "0123456789abcdef".repeat(MAX_CONTENT_BYTES / 16);
  await sdks[follower].write("large", content);
  for (const sdk of sdks) assert.equal(md5(await sdk.read("large")), md5(content));
  assert.ok(termsBefore[0] > 0);
  assert.deepEqual(await onEach("muster_raft_term"), termsBefore);
});

test.run();
