import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as assert from "uvu/assert";
import { eventually } from "../../support/eventually.js";
import { classPathFor } from "./jars.js";

/** The address that every SDK reports as its own. */
export const SDK_IP = "127.0.0.1";

const CALL_TIMEOUT_MS = 30_000;
const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m"];
const API = "com.alibaba.nacos.api";

/** A JVM that holds one release of the Java SDK. `java/Driver.java` is the other end. */
export class Sdk {
  #process;
  #exited;
  #nextId = 0;
  #pending = new Map();
  #heard = new Map();
  #shutdowns = new Set();

  static async start(version, systemProperties = {}) {
    const classPath = await classPathFor(version);
    // The SDK keeps its logs, caches and snapshots under the user's home.
    const home = await mkdtemp(join(tmpdir(), "muster-sdk-"));
    // Old releases look up their own host name, which must not wait for a name server.
    const hosts = join(home, "hosts");
    await writeFile(hosts, `${SDK_IP} localhost ${hostname()}\n`);
    const properties = Object.entries({
      "user.home": home,
      "java.io.tmpdir": home,
      "jdk.net.hosts.file": hosts,
      "com.alibaba.nacos.client.local.ip": SDK_IP,
      "com.alibaba.nacos.client.naming.local.ip": SDK_IP,
      "org.slf4j.simpleLogger.defaultLogLevel": process.env.INTEROP_SDK_LOG ?? "off",
      ...systemProperties,
    }).map(([name, value]) => `-D${name}=${value}`);
    const java = spawn("java", [...QUICK_START, ...properties, "-cp", classPath, "Driver"], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    await once(java, "spawn");
    return new Sdk(version, java, home);
  }

  constructor(version, java, home) {
    this.version = version;
    this.#process = java;
    this.#exited = once(java, "close").then(() => {
      for (const settle of this.#pending.values()) settle({ error: "the JVM exited" });
      return rm(home, { recursive: true });
    });
    createInterface({ input: java.stdout }).on("line", (line) => {
      const message = JSON.parse(line);
      if (message.listener) this.#heard.get(message.listener).push(message.event ?? null);
      else this.#pending.get(message.id)?.(message);
    });
  }

  /** A connected `NamingService`. Each method takes its Java arguments as JSON and returns a promise. */
  async naming(serverAddr, properties) {
    return connected(await this.#open("NacosFactory", "createNamingService", { serverAddr, ...properties }));
  }

  async config(serverAddr, properties) {
    return connected(await this.#open("NacosFactory", "createConfigService", { serverAddr, ...properties }));
  }

  locks(serverAddr) {
    return this.#open("lock.NacosLockFactory", "createLockService", { serverAddr }, "shutdown");
  }

  /** Stands for any of the SDK's listener interfaces. `events` fills with what it is called with. */
  listener() {
    const name = `listener-${this.#nextId++}`;
    const events = [];
    this.#heard.set(name, events);
    return { events, toJSON: () => ({ listener: name }) };
  }

  async shutDownClients() {
    await Promise.all([...this.#shutdowns].map((shutDown) => shutDown()));
  }

  async kill() {
    this.#process.kill("SIGKILL");
    await this.#exited;
  }

  async #open(factory, create, properties, shutdownMethod = "shutDown") {
    const target = `client-${this.#nextId++}`;
    await this.#call({ target: `${API}.${factory}`, method: create, args: [properties], keep: target });
    const shutDown = () => {
      this.#shutdowns.delete(shutDown);
      return this.#call({ target, method: shutdownMethod, args: [] });
    };
    this.#shutdowns.add(shutDown);
    return new Proxy(
      // With a `then`, `await` would take the client for a promise.
      // biome-ignore lint/suspicious/noThenProperty: it is there to be undefined
      { shutDown, then: undefined },
      {
        get: (own, method) =>
          method in own ? own[method] : (...args) => this.#call({ target, method, args }),
      },
    );
  }

  async #call(call) {
    const id = this.#nextId++;
    let timer;
    const { result = null, error } = await new Promise((settle) => {
      this.#pending.set(id, settle);
      timer = setTimeout(settle, CALL_TIMEOUT_MS, { error: "no answer" });
      this.#process.stdin.write(`${JSON.stringify({ id, ...call })}\n`);
    });
    clearTimeout(timer);
    this.#pending.delete(id);
    if (error) throw new Error(`Java SDK ${this.version}, ${call.method}: ${error}`);
    return result;
  }
}

/** A cold JVM on a busy machine can outlast the SDK's first attempt to connect. */
export async function connected(client) {
  await eventually(async () => assert.is(await client.getServerStatus(), "UP"));
  return client;
}
