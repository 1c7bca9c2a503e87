import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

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
  if (existsSync(folder)) return folder;
  await mkdir(CACHE, { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await build(draft);
    await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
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
