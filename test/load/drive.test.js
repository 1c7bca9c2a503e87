import { setTimeout as sleep } from "node:timers/promises";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { ClientError } from "#src/client/index.js";
import { SeededData } from "#src/load/data.js";
import { drive } from "#src/load/drive.js";
import { HttpError } from "#src/load/http-client.js";
import { summarize } from "#src/load/result.js";
import { times } from "#src/load/workload.js";

const test = suite("load engine");

async function measure(lanes, pace) {
  const tally = await drive(lanes, {
    rate: 0,
    signal: new AbortController().signal,
    onSuccess() {},
    ...pace,
  });
  return summarize([tally], { seconds: 1, generatorCpuMs: 0 });
}

test("at a fixed rate, a stall is charged to the operations that it held up", async () => {
  const stop = new AbortController();
  let calls = 0;
  const lane = async () => {
    if (++calls === 1) await sleep(200);
    if (calls === 50) stop.abort();
  };
  const { latencyMs, operations } = await measure([lane], { rate: 1000, seconds: 600, signal: stop.signal });
  assert.is(operations, 50);
  assert.ok(latencyMs.p50 >= 150, `the median was ${latencyMs.p50} ms`);
});

test("what a fixed rate could not send is counted", async () => {
  const { operations, unsent } = await measure([() => sleep(100)], { rate: 1000, seconds: 0.05 });
  assert.is(operations + unsent, 50);
  assert.ok(unsent >= 49);
});

test("throttling is counted apart from errors", async () => {
  const refusal = (errorCode) =>
    new ClientError("refused", `code ${errorCode}`, { reply: { body: { errorCode } } });
  const failures = [refusal(503), new HttpError(429, Buffer.alloc(0)), refusal(400)];
  const lanes = [async () => {}, ...failures.map((failure) => () => Promise.reject(failure))];
  const { operations, throttled, errors, firstError } = await measure(lanes, { once: true });
  assert.equal([operations, throttled, errors, firstError], [1, 2, 1, "code 400"]);
});

test("data follows the seed, and stays within what Nacos accepts", () => {
  const sample = (data) => times(300, () => ({ instance: data.instance(), content: data.content(0) }));
  const items = sample(new SeededData(1));
  assert.equal(sample(new SeededData(1)), items);
  assert.not.equal(sample(new SeededData(2)), items);
  const keyCounts = new Set(items.map(({ instance }) => Object.keys(instance.metadata).length));
  assert.equal(
    [...keyCounts].sort((a, b) => a - b),
    [3, 4, 5, 6, 7, 8, 9, 10],
  );
  for (const { instance, content } of items) {
    assert.ok(Object.entries(instance.metadata).flat().join("").length <= 1024);
    assert.ok(content.length >= 200 && content.length <= 50_000);
  }
});

test.run();
