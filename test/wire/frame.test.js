import { test } from "uvu";
import * as assert from "uvu/assert";
import { frameOf, PREFIX_BYTES } from "#src/wire/frame.js";
import { encodePayload } from "#src/wire/payload.js";

test("a frame has a prefix and the bytes that protobufjs gives, on both sides of each length boundary", () => {
  for (const boundary of [2 ** 7, 2 ** 11 + 12, 2 ** 14, 2 ** 21]) {
    for (let length = boundary - 24; length < boundary; length++) {
      const filler = Buffer.alloc(length, "x");
      for (const body of [["服务", filler, "}"], [filler], [filler, filler]]) {
        const payload = encodePayload("SomeResponse", Buffer.concat(body.map((piece) => Buffer.from(piece))));
        const { chunks, bytes } = frameOf({ type: "SomeResponse", body });
        const whole = Buffer.concat(chunks);
        assert.equal([whole[0], whole.readUInt32BE(1), bytes], [0, payload.length, whole.length]);
        assert.ok(whole.subarray(PREFIX_BYTES).equals(payload), `${length} bytes`);
      }
    }
  }
});

test("a large piece is sent from the memory that it is in", () => {
  const hosts = new Uint8Array(100_000);
  assert.ok(frameOf({ type: "SomeResponse", body: ["{", hosts, "}"] }).chunks.includes(hosts));
});

test.run();
