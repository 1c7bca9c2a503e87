import { readdirSync } from "node:fs";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { LogWriter } from "#src/actors/log-writer.js";
import { foundingMembership } from "#src/members/changes.js";
import { LocalFileSystem } from "#src/storage/local-file-system.js";
import { recover } from "#src/storage/recovery.js";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { ServerProcess } from "../support/process.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { hardState } from "./support.js";

const keyOf = (at) => ({ dataId: `large-${at}`, group: "DEFAULT_GROUP" });
const contentOf = (at) => String(at).padEnd(1_000_000, "x");

test("a node takes its snapshot, removes the log before it, and keeps every write", async () => {
  const count = 20;
  let server = await startTestServer({ snapshotAfterKb: 16 * 1024 });
  const { dataDir } = server.settings;
  try {
    for (let at = 0; at < count; at++) {
      const form = { ...keyOf(at), content: contentOf(at) };
      assert.is((await httpOf(server)("POST /v1/cs/configs", {}, { form })).text, "true");
    }
    const segments = () => readdirSync(dataDir).filter((name) => name.startsWith("log-"));
    await eventually(() => assert.equal(segments(), ["log-0000000002"]));
    await server.kill();

    server = await startTestServer({ dataDir });
    for (let at = 0; at < count; at++) {
      assert.ok((await httpOf(server)("GET /v1/cs/configs", keyOf(at))).text === contentOf(at));
    }
  } finally {
    await server.stop();
  }
});

test("a node that has only just joined another does not wait for it without the cluster secret", async () => {
  const dataDir = temporaryDirectory();
  const writer = new LogWriter(dataDir, recover(new LocalFileSystem(dataDir)).tail, {
    onSynced() {},
    onFailure: assert.unreachable,
  });
  const membership = foundingMembership([{ id: "founder", address: "127.0.0.1:1", featureLevel: 1 }]);
  writer.write(
    { state: { ...hardState(0), founding: { clusterId: "c1", membership } }, entries: [] },
    () => {},
  );
  await writer.close();
  const { message } = await startTestServer({ dataDir }).catch((error) => error);
  assert.match(message, "belongs to a cluster: set MUSTER_CLUSTER_SECRET");
});

const DESCRIPTORS = 1024;

class ShortOfDescriptors extends ServerProcess {
  commandLine() {
    return ["sh", "-c", `ulimit -n ${DESCRIPTORS} && exec "$@"`, "sh", ...super.commandLine()];
  }
}

test("a node outlives more clients than it has file descriptors", async () => {
  const node = new ShortOfDescriptors({ port: await freePort(), flags: ["--acceptors", "1"] });
  await node.spawn().ready();
  const clients = Array.from({ length: DESCRIPTORS }, () => connect(node.port, "127.0.0.1").resume());
  try {
    for (const client of clients) client.on("error", () => {});
    // What is left must do for a full round of health checks too.
    await eventually(() => assert.ok(clients.filter(({ destroyed }) => !destroyed).length <= 512));
    // Free space is checked once a second, and nothing shows when.
    await sleep(1500);
    assert.match(node.output, '"limit":"ulimit -n"');
    for (const client of clients) client.destroy();
    await node.ready();
  } finally {
    await node.stop();
  }
});

test.run();
