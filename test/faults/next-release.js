import assert from "node:assert/strict";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { temporaryDirectory } from "../support/server.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const COUNTER_MACHINE = `
let count = 0;
const counter = {
  apply: () => ++count,
  snapshot: () => (count > 0 ? [count] : []).values(),
  restore() {
    let restored = 0;
    return { add: (record) => (restored = record), finish: () => (count = restored) };
  },
};`;

const COUNTER_ROUTE = `
import { z } from "zod";
import { ServerError } from "../../base/errors.js";
import { FEATURE_LEVEL } from "../../model/member.js";
const count = {
  name: "counter.add",
  input: z.unknown(),
  claims: () => [],
  handle(_input, _caller, { consensus }) {
    if (consensus.view.featureLevel < FEATURE_LEVEL) throw new ServerError("conflict", "finish the upgrade first");
    return consensus.propose("counter", null);
  },
};
ROUTES.push({ at: ["POST /v3/counter"], summary: "Count", serve: (call) => call.run(count) });`;

/** A copy of this build with a higher feature level and a new kind of entry, a counter. Returns its command. */
export function buildNextRelease() {
  const root = temporaryDirectory();
  for (const part of ["dist/src", "dist/workers", "proto", "package.json"])
    cpSync(join(ROOT, part), join(root, part), { recursive: true, filter: (path) => !path.endsWith(".ts") });
  symlinkSync(join(ROOT, "node_modules"), join(root, "node_modules"));
  const edit = (file, pattern, replacement) => {
    const text = readFileSync(join(root, file), "utf8");
    assert.match(text, pattern);
    writeFileSync(join(root, file), text.replace(pattern, replacement));
  };
  edit("package.json", /"version": "[^"]+"/, '"version": "99.0.0"');
  edit("dist/src/model/member.js", /FEATURE_LEVEL = /, "$&1 + ");
  edit("dist/src/model/state-machine.js", /$/, 'MACHINE_NAMES.push("counter");');
  edit(
    "dist/src/node/hosts/replica.js",
    /return new ReplicaActor/,
    `${COUNTER_MACHINE} machines.counter = counter; $&`,
  );
  edit("dist/src/acceptor/http/routes.js", /$/, COUNTER_ROUTE);
  return join(root, "dist/src/cli/main.js");
}
