import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { waitForLock } from "fs-native-extensions";

const POM = fileURLToPath(new URL("../java/pom.xml", import.meta.url));
const DRIVER = fileURLToPath(new URL("../java/Driver.java", import.meta.url));
const CACHE = fileURLToPath(new URL("../../../node_modules/.cache/muster-interop", import.meta.url));
const COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";

/** The class path of the driver and one SDK release, fetched and compiled on first use. */
export async function classPathFor(version) {
  const jars = await builtFrom(POM, `sdk-${version}`, (folder) =>
    run("mvn", ["-B", "-q", "-f", POM, COPY_JARS, `-Dsdk.version=${version}`, `-DoutputDirectory=${folder}`]),
  );
  const libraries = join(jars, "*");
  const classes = await builtFrom(DRIVER, "driver", (folder) =>
    run("javac", ["-proc:none", "-cp", libraries, "-d", folder, DRIVER]),
  );
  return classes + delimiter + libraries;
}

/** A cached folder that is named after its source's content, and appears whole or not at all. */
async function builtFrom(source, name, build) {
  const digest = createHash("sha256").update(await readFile(source));
  const folder = join(CACHE, `${name}-${digest.digest("hex").slice(0, 12)}`);
  await mkdir(CACHE, { recursive: true });
  // Test files run side by side, and two Mavens must not fill one local repository at once.
  const lock = await open(join(CACHE, "lock"), "a+");
  try {
    await waitForLock(lock.fd);
    if (!existsSync(folder)) {
      await rm(`${folder}-draft`, { recursive: true, force: true });
      await build(`${folder}-draft`);
      await rename(`${folder}-draft`, folder);
    }
  } finally {
    await lock.close();
  }
  return folder;
}

async function run(program, args) {
  try {
    await promisify(execFile)(program, args);
  } catch (error) {
    throw new Error(
      error.code === "ENOENT"
        ? `${program} is not on the PATH: the interop suite needs Maven and a JDK, 17 or later`
        : `${error.message}\n${error.stdout}`,
    );
  }
}
