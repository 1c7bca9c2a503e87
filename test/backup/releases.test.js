/* What earlier releases stored. If a change breaks this, teach it to read them: never write these files again. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "#src/base/version.js";
import { restoreBackup } from "#src/node/backup-files.js";
import { logIn, ok, passwordOf } from "../access/support.js";
import { startProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { EPHEMERAL, readEvents, readEveryKind, SHOP, takeLock } from "./durable-state.js";

const test = suite("data of earlier releases");
const RELEASES = fileURLToPath(new URL("releases", import.meta.url));
const EARLIER_CLOCK = fileURLToPath(new URL("earlier-clock.cjs", import.meta.url));

/** A later release may answer with more fields, but with no more or fewer items. */
function fieldsLike(recorded, found) {
  if (Array.isArray(found)) return found.map((item, at) => fieldsLike(recorded?.[at], item));
  if (!recorded || !found || typeof found !== "object") return found;
  return Object.fromEntries(
    Object.entries(recorded).map(([key, value]) => [key, fieldsLike(value, found[key])]),
  );
}

/** The node's clock is set back to the recording, before any lock lapsed and any history aged out. */
async function checkNode(release, dataDir, checkMore) {
  const recorded = JSON.parse(readFileSync(join(RELEASES, release, "state.json"), "utf8"));
  const node = await startProcess({
    dataDir,
    flags: ["--auth", "on", "--acceptors", 1, "--placement", "single", "--grace-ms", 600_000],
    env: {
      NODE_OPTIONS: `--require ${JSON.stringify(EARLIER_CLOCK)}`,
      TEST_CLOCK_BEHIND_MS: Date.now() - recorded.recordedAtMs,
    },
  });
  try {
    const admin = await logIn(node);
    await checkMore?.(admin, recorded);
    assert.deepEqual(fieldsLike(recorded.state, await readEveryKind(admin)), recorded.state);
    assert.deepEqual(
      [await takeLock(node, admin, "held"), await takeLock(node, admin, "free")],
      [false, true],
    );
    const late = await logIn(node, "late", passwordOf("late"));
    await ok(late("POST /v3/admin/cs/config", SHOP, { form: { content: "limit: 7" } }));
  } finally {
    await node.stop();
  }
}

test("this release has been recorded", () => {
  assert.ok(readdirSync(RELEASES).includes(VERSION), "run node test/backup/record-release.js");
});

for (const release of readdirSync(RELEASES)) {
  test(`a node starts from a data directory of ${release}`, () => {
    const dataDir = temporaryDirectory();
    execFileSync("tar", ["-xzf", join(RELEASES, release, "data.tar.gz"), "-C", dataDir]);
    return checkNode(release, dataDir, async (admin, { events, recordedAtMs }) => {
      assert.deepEqual(fieldsLike(events, await readEvents(admin, recordedAtMs)), events);
      const { json } = await ok(admin("GET /v1/ns/instance/list", EPHEMERAL));
      assert.deepEqual(
        json.hosts.map(({ port }) => port),
        [EPHEMERAL.port],
      );
    });
  });

  test(`a backup of ${release} is restored`, () => {
    const dataDir = temporaryDirectory();
    restoreBackup(join(RELEASES, release, "backup"), dataDir);
    return checkNode(release, dataDir);
  });
}

test.run();
