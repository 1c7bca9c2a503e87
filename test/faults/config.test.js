import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ConfigMachine } from "#src/config/machine.js";
import { historyPage } from "#src/config/queries.js";
import { contentOf } from "#src/config/rows.js";
import { LmdbConfigStore } from "#src/storage/config-store.js";
import { md5 } from "../support/config-commands.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { ManualClock } from "../support/manual-clock.js";
import { startProcesses } from "../support/process.js";
import { metric } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("configs on three nodes");
/** Many short lanes share their syncs and round trips, where a few long ones would wait for each. */
const LANES = 125;
const ROUNDS = 8;
const opened = [];
let nodes;

async function open(node) {
  opened.push(await connect(node));
  return opened.at(-1);
}

const isUp = ({ child }) => !child.killed;

/** Of the nodes that are up: the leader, and then the followers. */
function byRole() {
  const up = nodes.filter(isUp);
  return eventually(async () => {
    const leads = await Promise.all(up.map((node) => metric(node, "muster_raft_role", 'role="leader"')));
    assert.equal(leads.filter(Boolean).length, 1);
    return [up[leads.indexOf(1)], ...up.filter((_, at) => !leads[at])];
  });
}

/** Starting a process is most of what these tests cost, so each leaves it to the next one that needs it. */
const startTheRest = () =>
  Promise.all(nodes.filter((node) => !isUp(node)).map((node) => node.spawn().ready()));

/** The contents that a stopped node's history holds of a config, oldest first. */
async function historyOn({ dataDir }, dataId) {
  const store = new LmdbConfigStore(join(dataDir, "configs"));
  const { tables } = new ConfigMachine(store, new ManualClock());
  const { items } = historyPage(tables, `public+G+${dataId}`, { offset: 0, limit: Infinity });
  const contents = items.map(({ after }) => contentOf(tables, after).toString()).reverse();
  await store.close();
  return contents;
}

test.before(async () => {
  nodes = await startProcesses(3, { flags: ["--acceptors", "1", "--snapshot-after-kb", "1024"] });
});

test.after.each(() => Promise.all(opened.splice(0).map(({ connection }) => connection.close())));
test.after(() => Promise.all(nodes.map((node) => node.stop("SIGKILL"))));

test("a publish through one follower is what the next read on any node returns", async () => {
  const [, writer, other] = await Promise.all((await byRole()).map(open));
  const publishAndRead = async (_, lane) => {
    for (let round = 0; round < ROUNDS; round++) {
      await writer.write(`own-${lane}`, `v${round}`);
      assert.deepEqual(await Promise.all([writer, other].map((sdk) => sdk.read(`own-${lane}`))), [
        `v${round}`,
        `v${round}`,
      ]);
    }
  };
  await Promise.all(Array.from({ length: LANES }, publishAndRead));
});

test("of compare-and-set publishes from one MD5 on different nodes, exactly one wins", async () => {
  const sdks = await Promise.all(nodes.map(open));
  let current = "start";
  await sdks[0].write("race", current);
  for (let round = 0; round < 20; round++) {
    const replies = await Promise.all(
      sdks.map((sdk, at) => sdk.publish("race", `${round} by ${at}`, { casMd5: md5(current) })),
    );
    const won = replies.map(({ body }) => body.success);
    assert.deepEqual(won.toSorted(), [false, false, true]);
    current = `${round} by ${won.indexOf(true)}`;
    assert.equal(await sdks[round % 3].read("race"), current);
  }
});

test("any node lists the listeners of all", async () => {
  const ips = ["10.0.0.1", "10.0.0.2", "10.0.0.3"];
  for (const [at, node] of nodes.entries()) {
    opened.push(await connect(node, { clientIp: ips[at] }));
    await opened.at(-1).listen("listed", "");
  }
  await eventually(async () => {
    const response = await fetch(
      `http://${nodes[0].address}/nacos/v1/cs/configs/listener?dataId=listed&group=G`,
    );
    assert.deepEqual(Object.keys((await response.json()).lisentersGroupkeyStatus).sort(), ips);
  });
});

test("listeners miss neither the last publish of a killed leader nor what happens while they reconnect", async () => {
  const [leader, ...followers] = await byRole();
  const [writer, ...listeners] = await Promise.all([leader, ...followers].map(open));
  const held = [{}, {}];
  await Promise.all(listeners.map((sdk, at) => sdk.follow("watched", held[at])));
  await writer.write("watched", "last words");
  await leader.stop("SIGKILL");
  await eventually(() => assert.deepEqual(held, [{ content: "last words" }, { content: "last words" }]));

  for (const content of ["while away", undefined]) {
    await listeners[0].connection.close();
    await eventually(() =>
      content ? listeners[1].write("watched", content) : listeners[1].remove("watched"),
    );
    listeners[0] = await open(followers[0]);
    await listeners[0].follow("watched", held[0]);
    assert.equal(held[0].content, content);
  }
  await listeners[0].listen("marker", "");
  await listeners[1].write("marker", "x");
  await eventually(() =>
    assert.deepEqual(
      listeners[0].pushes.map(({ body }) => body.dataId),
      ["marker"],
    ),
  );
});

test("a node that was away gets the configs by snapshot", async () => {
  const [leader, follower] = await byRole();
  const away = nodes.find((node) => !isUp(node)) ?? follower;
  await away.stop("SIGKILL");
  const writer = await open(leader);
  const contentOf = (n) => String(n).padEnd(2 ** 18, ".");
  const lastIndexBefore = await metric(leader, "muster_raft_last_index");
  // More than the leader keeps in memory for a follower that is briefly away.
  for (let n = 0; n < 20; n++) await eventually(() => writer.write(`bulk-${n % 5}`, contentOf(n)));
  await eventually(async () =>
    assert.ok((await metric(leader, "muster_raft_snapshot_index")) > lastIndexBefore),
  );
  await startTheRest();
  const reader = await open(away);
  for (let n = 15; n < 20; n++)
    assert.equal(md5(await eventually(() => reader.read(`bulk-${n % 5}`))), md5(contentOf(n)));
  await eventually(() =>
    assert.deepEqual(readdirSync(join(away.dataDir, "configs")).sort(), ["2.mdb", "2.mdb-lock", "unclosed"]),
  );
});

test("a node without a majority fails reads and listens in time for the SDK to try another", async () => {
  const [lone, ...others] = await byRole();
  const sdk = await open(lone);
  await sdk.write("cached", "x");
  await sdk.read("cached");
  await Promise.all(others.map((node) => node.stop("SIGKILL")));
  const SDK_TIMEOUT = { timeoutMs: 3000 };
  const key = { dataId: "cached", group: "G" };
  const replies = await Promise.all([
    sdk.connection.send("ConfigQueryRequest", key, SDK_TIMEOUT),
    sdk.connection.send("ConfigQueryRequest", { ...key, dataId: "absent" }, SDK_TIMEOUT),
    sdk.connection.send("ConfigBatchListenRequest", { configListenContexts: [key] }, SDK_TIMEOUT),
  ]);
  for (const { type, body } of replies) assert.deepEqual([type, body.errorCode], ["ErrorResponse", 503]);
});

test("every acknowledged publish and its history outlive the killing of all nodes", async () => {
  const acknowledged = nodes.map(() => []);
  let written = 0;
  for (const killAfter of [40, 300]) {
    await startTheRest();
    await byRole();
    const sdks = await Promise.all(nodes.map(open));
    const writers = sdks.map(async (sdk, lane) => {
      while (sdk.connection.isOpen) {
        const content = `v${++written}`;
        await sdk.write(`kept-${lane}`, content).then(
          () => acknowledged[lane].push(content),
          () => {},
        );
      }
    });
    await eventually(() => assert.ok(acknowledged.flat().length >= killAfter));
    await Promise.all([...nodes.map((node) => node.stop("SIGKILL")), ...writers]);
  }
  await startTheRest();
  for (const node of nodes) {
    const sdk = await open(node);
    await eventually(() => sdk.read("kept-0"));
    await eventually(async () => assert.equal(await metric(node, "muster_config_store_backlog_bytes"), 0));
  }
  await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
  for (const [lane, contents] of acknowledged.entries()) {
    for (const node of nodes) {
      const history = await historyOn(node, `kept-${lane}`);
      assert.deepEqual(
        history.filter((content) => contents.includes(content)),
        contents,
      );
    }
  }
});

test.run();
