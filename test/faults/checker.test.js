import { test } from "uvu";
import * as assert from "uvu/assert";
import { unlinearizableKeys } from "./porcupine.js";

/** Each operation is `start-end kind value [expected] [outcome]`, with `_` for absence. */
function history(key, ...operations) {
  return operations.map((text) => {
    const [span, kind, value, ...rest] = text.split(" ");
    const [start, end] = span.split("-").map(Number);
    const expected = kind === "swap" ? rest.shift() : "";
    return { key, kind, value: value.replace("_", ""), expected, outcome: rest[0] ?? "done", start, end };
  });
}

test("the checker accepts what concurrency and lost replies explain", () => {
  const histories = [
    history("overlapping", "0-9 write a", "1-2 read _", "3-4 read a"),
    history("late effect", "0-1 write a unknown", "2-3 read _", "4-5 read a"),
    history("no effect", "0-1 write a", "2-3 swap b a unknown", "4-5 read a"),
    history("one winner", "0-1 write a", "2-5 swap b a conflict", "3-4 swap c a", "6-7 read c"),
  ];
  assert.equal(unlinearizableKeys(histories.flat()), []);
});

test("the checker rejects each kind of bad history", () => {
  const histories = [
    history("lost write", "0-1 write a", "2-3 read _"),
    history("stale read", "0-1 write a", "2-3 write b", "4-5 read a"),
    history("going back", "0-9 write a", "1-2 read a", "3-4 read _"),
    history("applied twice", "0-1 write a unknown", "2-3 read a", "4-5 write b", "6-7 read a"),
    history("refused yet applied", "0-1 read a"),
    history("two winners", "0-1 write a", "2-5 swap b a", "3-4 swap c a"),
    history("false conflict", "0-1 write a", "2-3 swap b a conflict"),
  ];
  assert.equal(unlinearizableKeys(histories.flat()).sort(), histories.map(([{ key }]) => key).sort());
});

test.run();
