import { mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pack } from "msgpackr";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Checkpoint, restore } from "#src/distro/checkpoint.js";
import { Naming } from "#src/naming/naming.js";
import { encodeBlock } from "#src/storage/blocks.js";
import { CHECKPOINT_NAME, CheckpointFile } from "#src/storage/checkpoint-file.js";
import { LocalFileSystem } from "#src/storage/local-file-system.js";
import { Scheduler, Thread } from "../sim/scheduler.js";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { startProcess } from "../support/process.js";
import { metric, temporaryDirectory } from "../support/server.js";

const ORDERS = "public@@G@@orders";

function registryOn(directory, epoch) {
  const published = ({ publication }) => checkpoint.note(publication);
  const naming = new Naming(new Thread(new Scheduler()), epoch, 25_000, {
    published,
    hostsChanged() {},
    listed() {},
  });
  const checkpoint = new Checkpoint(naming);
  const file = new CheckpointFile(new LocalFileSystem(directory));
  restore(naming, file.read());
  const fields = {
    ip: "127.0.0.1",
    cluster: "DEFAULT",
    healthy: true,
    enabled: true,
    instanceId: "",
    metadataJson: '{"区":"东"}',
  };
  return {
    naming,
    hosts: () => naming.hosts(ORDERS).sort((a, b) => a.port - b.port),
    register: (port, weight = 1) =>
      naming.connections.publish(`c${port}`, ORDERS, [{ ...fields, port, weight }]),
    async save() {
      const due = checkpoint.take();
      if (due) await file.save(due.pages, due.afresh);
      return due && statSync(join(directory, CHECKPOINT_NAME)).size;
    },
  };
}

test("a save adds only what changed, and a reload gives the same hosts", async () => {
  const directory = temporaryDirectory();
  const first = registryOn(directory, "one");
  for (let port = 1; port <= 5000; port++) first.register(port);
  const wholeBytes = await first.save();
  assert.is(await first.save(), undefined);
  first.register(1, 0.5);
  first.naming.connections.closed("c2", "disconnected");
  first.naming.connections.closed("c3", "disconnected");
  first.register(3, 9);
  assert.ok((await first.save()) - wholeBytes < 500);
  const second = registryOn(directory, "two");
  assert.equal(second.hosts(), first.hosts());
  assert.is(second.naming.registry.clients.get("c1").state, "grace");
});

test("the file stays in proportion to the registry however much that changes", async () => {
  const directory = temporaryDirectory();
  const registry = registryOn(directory, "one");
  const sizes = [];
  for (let round = 1; round <= 12; round++) {
    for (let port = 1; port <= 5000; port++) registry.register(port, round);
    sizes.push(await registry.save());
  }
  assert.ok(Math.max(...sizes) < 5 * sizes[0]);
  assert.equal(registryOn(directory, "two").hosts(), registry.hosts());
});

test("a save that a crash cut short is left out, and damage or another format is refused", async () => {
  const directory = temporaryDirectory();
  const path = join(directory, CHECKPOINT_NAME);
  const registry = registryOn(directory, "one");
  registry.register(1);
  const firstBytes = await registry.save();
  registry.register(2);
  const bothBytes = await registry.save();
  const sound = readFileSync(path);
  for (let size = bothBytes - 1; size >= firstBytes; size--) {
    truncateSync(path, size);
    assert.is(registryOn(directory, "two").hosts().length, 1);
  }
  for (let at = 0; at < firstBytes; at++) {
    writeFileSync(path, sound.with(at, sound[at] ^ 4));
    assert.throws(() => registryOn(directory, "two"), /damaged/);
  }
  writeFileSync(path, encodeBlock(0, [pack({ format: 2 })]));
  assert.throws(() => registryOn(directory, "two"), /format 2/);
});

test("a node ignores a damaged checkpoint, and outlives one that it cannot write", async () => {
  const dataDir = temporaryDirectory();
  const obstacle = join(dataDir, `${CHECKPOINT_NAME}.unfinished`);
  writeFileSync(join(dataDir, CHECKPOINT_NAME), "not a checkpoint");
  mkdirSync(obstacle);
  const node = await startProcess({ dataDir, flags: ["--checkpoint-ms", 20, "--acceptors", 1] });
  const client = await connectNaming(node.address);
  try {
    await eventually(async () => assert.ok((await metric(node, "muster_checkpoints_total", "failed")) > 2));
    await eventually(() => {
      assert.match(node.output, "ignored the checkpoint");
      assert.is(node.output.split("cannot write the checkpoint").length, 2, "it warns once");
    });
    await client.register(service("orders"), { ip: "127.0.0.1", port: 1 });
    assert.equal(addressesOf(await client.query(service("orders"))), ["127.0.0.1:1"]);
  } finally {
    await client.close();
    assert.is(await node.stop(), 0);
  }
});

test.run();
