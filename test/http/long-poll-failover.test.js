import assert from "node:assert/strict";
import { startCluster } from "muster-registry";
import { test } from "uvu";
import { httpAt, ok } from "../access/support.js";
import { md5 } from "../support/config-commands.js";
import { eventually } from "../support/eventually.js";
import { metric } from "../support/server.js";

const NAME = { dataId: "watched", group: "G" };
const CHANGED = "watched%02G%01\n";

async function poll(node, content, timeoutMs = 60_000) {
  const form = { "Listening-Configs": `watched\x02G\x02${content ? md5(content) : ""}\x01` };
  const headers = { "Long-Pulling-Timeout": String(timeoutMs) };
  return (await ok(httpAt(node)("POST /v1/cs/configs/listener", {}, { form, headers }))).text;
}

const read = (node) => eventually(async () => (await ok(httpAt(node)("GET /v1/cs/configs", NAME))).text);

test("long polls miss neither the last publish of a killed leader nor what happens between two polls", async () => {
  const cluster = await startCluster(3, { logLevel: "silent", placement: "single" });
  try {
    const leader = await eventually(async () => {
      const leads = await Promise.all(
        cluster.nodes.map((node) => metric(node, "muster_raft_role", 'role="leader"')),
      );
      assert.deepEqual(leads.toSorted(), [0, 0, 1]);
      return cluster.nodes[leads.indexOf(1)];
    });
    const followers = cluster.nodes.filter((node) => node !== leader);
    const held = followers.map((node) => eventually(() => poll(node)));
    for (const node of followers)
      await eventually(async () => assert.equal(await metric(node, "muster_config_listens"), 1));
    await ok(httpAt(leader)("POST /v1/cs/configs", { ...NAME, content: "last words" }));
    await leader.kill();
    assert.deepEqual(await Promise.all(held), [CHANGED, CHANGED]);
    assert.deepEqual(await Promise.all(followers.map(read)), ["last words", "last words"]);

    const [listener, writer] = followers;
    await eventually(() => ok(httpAt(writer)("POST /v1/cs/configs", { ...NAME, content: "while away" })));
    assert.equal(await eventually(() => poll(listener, "last words")), CHANGED);
    await eventually(() => ok(httpAt(writer)("DELETE /v1/cs/configs", NAME)));
    assert.equal(await eventually(() => poll(listener, "while away")), CHANGED);
    assert.equal(await eventually(() => poll(listener, undefined, 1)), "");
  } finally {
    await cluster.stop();
  }
});

test.run();
