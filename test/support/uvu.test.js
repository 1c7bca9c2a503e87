import { spawnSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";

test("a hook that fails is shown, and fails its file", () => {
  for (const hook of ["before", "after.each"]) {
    const program = `
      import { suite } from ${JSON.stringify(import.meta.resolve("./uvu.js"))};
      const test = suite();
      test.${hook}(() => Promise.reject(new Error("no server")));
      test("passes", () => {});
      test.run();`;
    const args = ["--input-type=module", "--eval", program];
    const { status, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
    assert.match(stderr, "A hook failed: Error: no server");
    assert.is(status, 1);
  }
});

test.run();
