import { suite } from "../../support/uvu.js";

/** Whether to run something that is too slow for every change. If not, it says so. */
export function runsSlow(what) {
  if (process.env.INTEROP_SLOW) return true;
  console.warn(`SKIPPED: ${what}. INTEROP_SLOW=1 runs it.`);
  return false;
}

/** A suite that, unless `runs`, counts its tests as skipped and calls none of its hooks. */
export function suiteIf(runs, title) {
  const test = suite(title);
  if (runs) return test;
  return Object.assign(() => test.skip(), { before() {}, after() {}, run: test.run });
}

export const slowSuite = (title) => suiteIf(runsSlow(title), title);
