import assert from "node:assert/strict";
import { test } from "uvu";
import { Archives } from "#src/acceptor/http/archives.js";
import { ArchiveError } from "#src/model/archive.js";
import { zip } from "#src/wire/archive-zip.js";

function archiveListing(count) {
  const entries = Array.from({ length: count }, (_, at) => `- {group: G, dataId: d${at}, type: text}\n`);
  return zip([
    { name: ".metadata.yml", content: Buffer.from(`metadata:\n${entries.join("")}`) },
    { name: "G/d0", content: Buffer.from("x") },
  ]);
}

const naming = (limit) => (error) => error instanceof ArchiveError && error.message.includes(limit);

test("an archive that takes too long is refused with the limit", async () => {
  const archives = new Archives({ taskMs: 1, heapMb: 1024 });
  await assert.rejects(archives.read(await archiveListing(1000)), naming("more than 0.001 s"));
});

test("an archive that needs too much memory is refused with the limit, and one that waited is read", async () => {
  const archives = new Archives({ taskMs: 120_000, heapMb: 24 });
  const [large, small] = (await Promise.all([40_000, 1].map(archiveListing))).map((bytes) =>
    archives.read(bytes),
  );
  await assert.rejects(large, naming("more than 24 MiB of memory"));
  assert.equal((await small).configs.length, 1);
});

test.run();
