import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { AdminClient } from "#src/client/admin/index.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { commandsWith } from "./support.js";

const test = suite("commands on many configs");
const { exits, ok } = commandsWith(() => process.env);
const namesUpTo = (count) => Array.from({ length: count }, (_, at) => `c${100 + at}`);
const idOf = (namespaceId, dataId) => ({ namespaceId, groupName: "G", dataId });
let server;
let configs;
test.before(async () => {
  server = await startTestServer();
  ({ configs } = new AdminClient({ address: server.address }));
});
test.after(() => server.stop());

const listed = async (namespaceId) => (await configs.list(namespaceId)).map(({ dataId }) => dataId).sort();

function directoryOf(names, content) {
  const directory = temporaryDirectory();
  mkdirSync(join(directory, "G"));
  for (const name of names) writeFileSync(join(directory, "G", name), content);
  return directory;
}

/**
 * Syncs through a proxy, which holds the first writes until `together` of them have come and `meanwhile` is done.
 * Gives the output, and the most writes that were under way at once.
 */
async function sync(code, line, together, meanwhile = () => {}) {
  const writes = { now: 0, most: 0 };
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  }).then(meanwhile);
  const proxy = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming;
    const isWrite = method !== "GET";
    if (isWrite) {
      writes.most = Math.max(writes.most, ++writes.now);
      if (writes.now === together) open();
      await opened;
    }
    const onward = request(`http://${server.address}${url}`, { method, headers }, (answer) => {
      if (isWrite) writes.now--;
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(onward);
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  const command = `config sync ${line} --address 127.0.0.1:${proxy.address().port}`;
  return { output: await exits(code, command).finally(() => proxy.close()), mostAtOnce: writes.most };
}

test("a sync has 16 writes under way, and lists them in order", async () => {
  const names = namesUpTo(40);
  const { output, mostAtOnce } = await sync(0, `${directoryOf(names, "x")} -n many`, 16);
  assert.deepEqual([mostAtOnce, output.match(/c\d+/g), await listed("many")], [16, names, names]);
});

test("a sync sends large files one by one", async () => {
  const names = namesUpTo(4);
  const { mostAtOnce } = await sync(0, `${directoryOf(names, "x".repeat(300_000))} -n large`, 1);
  assert.deepEqual([mostAtOnce, await listed("large")], [1, names]);
});

test("a sync that fails midway deletes nothing, and lists exactly what it did", async () => {
  const names = namesUpTo(100);
  await configs.publish(idOf("midway", "stale"), { content: "x" });
  const overtake = () => configs.publish(idOf("midway", "c103"), { content: "theirs" });
  const { output } = await sync(1, `${directoryOf(names, "ours")} -n midway --delete`, 16, overtake);
  assert.match(output, /stopped at G\/c103/);
  const created = output.match(/(?<=^create +G\/)\w+/gm);
  assert.ok(created.length >= 15 && created.length < 99, `${created.length} were created`);
  assert.deepEqual(await listed("midway"), [...created, "c103", "stale"].sort());
  assert.equal((await configs.get(idOf("midway", "c103"))).content, "theirs");
});

test("a rollback looks past pages of gray history, and stops at their end", async () => {
  const publishGray = (dataId, content) =>
    configs.publishGray(idOf("gray", dataId), { kind: "tag", tag: "t" }, { content });
  for (const content of ["one", "two"]) await configs.publish(idOf("gray", "a"), { content });
  await Promise.all([publishGray("b", "x"), ...namesUpTo(120).map((content) => publishGray("a", content))]);
  await ok(`config rollback a -g G -n gray --address ${server.address}`);
  assert.equal((await configs.get(idOf("gray", "a"))).content, "one");
  await exits(3, `config rollback b -g G -n gray --address ${server.address}`);
});

test.run();
