import { test } from "uvu";
import * as assert from "uvu/assert";
import { SnapshotSender } from "#src/actors/raft-snapshot-sender.js";
import { MAX_CONTENT_BYTES } from "#src/model/config.js";
import { TICK_MS } from "#src/raft/limits.js";

const LINK_BYTES_PER_MS = 1000;

test("the largest configs cross a link of 1 MB/s, each one time", () => {
  const unread = [...Array(3).fill(new Uint8Array(MAX_CONTENT_BYTES)), null];
  const onLink = [];
  const arrived = [];
  let hasEnded = false;
  const leader = {
    term: 1,
    followers: new Map([["b", { lost: false }]]),
    snapshotEnded: () => {
      hasEnded = true;
    },
  };
  const sender = new SnapshotSender(
    { leader },
    { request: (_kind, _stream, done) => done({ ok: true, value: unread.shift() }), tell() {} },
    { isLevel: true, openStream: (opened) => opened(1, {}) },
    (_to, chunk) => onLink.push({ chunk, bytesLeft: chunk.bytes?.length ?? 0 }),
  );
  sender.start("b");
  while (!hasEnded) {
    sender.tick();
    onLink[0].bytesLeft -= LINK_BYTES_PER_MS * TICK_MS;
    if (onLink[0].bytesLeft > 0) continue;
    const { chunk } = onLink.shift();
    arrived.push(chunk.sequence);
    sender.onTaken("b", { ...chunk, wantsMore: chunk.bytes !== null });
  }
  assert.equal(arrived, [0, 1, 2, 3]);
});

test.run();
