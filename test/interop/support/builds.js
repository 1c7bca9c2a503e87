import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { waitForLock } from "fs-native-extensions";

export const CACHE = fileURLToPath(new URL("../../../node_modules/.cache/muster-interop", import.meta.url));

/** The absolute path of a file in test/interop. */
export function source(path) {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** A cached folder that is named after the content of its `sources`, and appears whole or not at all. */
export async function built({ name, tool, sources }, build) {
  const digest = createHash("sha256");
  for (const path of sources) digest.update(await readFile(path));
  const folder = join(CACHE, `${name}-${digest.digest("hex").slice(0, 12)}`);
  await mkdir(CACHE, { recursive: true });
  // Test files run side by side, and two Mavens must not fill one local repository at once.
  const lock = await open(join(CACHE, `${tool}.lock`), "a+");
  try {
    await waitForLock(lock.fd);
    if (!existsSync(folder)) {
      const draft = `${folder}-draft`;
      await rm(draft, { recursive: true, force: true });
      await mkdir(draft);
      await build(draft, (args, options) => run(tool, args, options));
      await rename(draft, folder);
    }
  } finally {
    await lock.close();
  }
  return folder;
}

async function run(program, args, options) {
  try {
    await promisify(execFile)(program, args, options);
  } catch (error) {
    throw new Error(
      error.code === "ENOENT"
        ? `${program} is not on the PATH: docs/interop-tests.md says what the suite needs`
        : `${error.message}\n${error.stdout}`,
    );
  }
}
