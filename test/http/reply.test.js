import assert from "node:assert/strict";
import { replyOf } from "#src/acceptor/http/reply.js";
import { suite } from "../support/uvu.js";

const test = suite("replies");

test("a route that has answered by itself, and so yields nothing, is no failure in any version", () => {
  for (const version of [1, 2, 3]) assert.equal(replyOf(undefined, version).status, 200);
});

test.run();
