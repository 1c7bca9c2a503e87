import { test } from "uvu";
import * as assert from "uvu/assert";
import { judgeLevels } from "./levels.js";

const HOUR = 3600;

function isLevel(name, valueAt, untilSeconds = HOUR) {
  const samples = Array.from({ length: untilSeconds / 5 }, (_, index) => ({
    seconds: index * 5,
    values: { [name]: valueAt(index * 5) },
  }));
  return judgeLevels(samples, HOUR)[0].isLevel;
}

const sawtooth = (seconds) => 20e6 + (seconds % 240) * 70_000;

test("warming up, garbage and a log that is compacted count as level", () => {
  assert.ok(isLevel("resident", (seconds) => Math.min(seconds, 900) * 300_000));
  assert.ok(isLevel("heap of state", sawtooth));
  assert.ok(isLevel("disk of a", sawtooth));
});

test("a steady leak does not, also under a sawtooth", () => {
  assert.not.ok(isLevel("heap of state", (seconds) => sawtooth(seconds) + seconds * 5000));
  assert.not.ok(isLevel("disk of a", (seconds) => sawtooth(seconds) + seconds * 10_000));
  assert.not.ok(isLevel("resident", (seconds) => 200e6 + seconds * 25_000));
  assert.not.ok(isLevel("descriptors", (seconds) => 60 + Math.floor(seconds / 60)));
});

test("samples that stop early prove nothing", () => {
  assert.not.ok(isLevel("descriptors", () => 60, HOUR / 2));
});

test.run();
