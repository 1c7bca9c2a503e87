import { writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { delimiter, join } from "node:path";
import { built } from "./builds.js";

/** The address that every Java SDK reports as its own. */
export const SDK_IP = "127.0.0.1";
/** A name for that address, for programs that take `127.0.0.1` to mean every interface. */
export const LOOPBACK_NAME = "loopback.test";

const COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies";
const QUICK_START = [
  "-XX:TieredStopAtLevel=1",
  "-Xshare:auto",
  "-XX:+UseSerialGC",
  "-XX:-UsePerfData",
  "-Xmx256m",
];

/** A class path entry for the jars that a POM lists, fetched on first use. */
export async function jarsOf(name, pom, flags = []) {
  const folder = await built({ name, tool: "mvn", sources: [pom] }, (folder, mvn) =>
    mvn(["-B", "-q", "-f", pom, COPY_JARS, `-DoutputDirectory=${folder}`, ...flags]),
  );
  return join(folder, "*");
}

/** The class path of these sources and their jars, compiled on first use. */
export async function compiled(name, sources, jars) {
  const classes = await built({ name, tool: "javac", sources }, (folder, javac) =>
    javac(["-proc:none", "-parameters", "-encoding", "UTF-8", "-cp", jars, "-d", folder, ...sources]),
  );
  return classes + delimiter + jars;
}

/** The command line of a JVM that keeps its files in `home`, and asks no name server. */
export async function javaCommand({ home, classPath, mainClass, properties }) {
  // Old releases look up their own host name, which must not wait for a name server.
  const hosts = join(home, "hosts");
  await writeFile(hosts, `${SDK_IP} localhost ${hostname()} ${LOOPBACK_NAME}\n`);
  const flags = Object.entries({
    // The SDK keeps its logs, caches and snapshots under the user's home.
    "user.home": home,
    "java.io.tmpdir": home,
    "jdk.net.hosts.file": hosts,
    "com.alibaba.nacos.client.local.ip": SDK_IP,
    "com.alibaba.nacos.client.naming.local.ip": SDK_IP,
    "org.slf4j.simpleLogger.defaultLogLevel": process.env.INTEROP_SDK_LOG ?? "off",
    ...properties,
  }).map(([name, value]) => `-D${name}=${value}`);
  return ["java", ...QUICK_START, ...flags, "-cp", classPath, mainClass];
}
