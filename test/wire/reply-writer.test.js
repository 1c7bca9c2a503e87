import { test } from "uvu";
import * as assert from "uvu/assert";
import { encodePayload } from "#src/wire/payload.js";
import { writeReply } from "#src/wire/reply-writer.js";

test("a reply has the bytes that protobufjs gives, on both sides of each length boundary", () => {
  for (const boundary of [2 ** 7, 2 ** 14, 2 ** 20, 2 ** 21]) {
    for (let length = boundary - 24; length < boundary; length++) {
      const body = ["服务", Buffer.alloc(length, "x"), "}"];
      const expected = encodePayload("SomeResponse", Buffer.concat(body.map((piece) => Buffer.from(piece))));
      assert.ok(writeReply({ type: "SomeResponse", body }).equals(expected), `${length} bytes`);
    }
  }
});

test.run();
