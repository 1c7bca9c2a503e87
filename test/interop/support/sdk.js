import * as assert from "uvu/assert";
import { eventually } from "../../support/eventually.js";
import { source } from "./builds.js";
import { compiled, jarsOf, javaCommand } from "./java.js";
import { LineProcess } from "./line-process.js";

const API = "com.alibaba.nacos.api";

/** A JVM that holds one release of the Java SDK. `java/Driver.java` is the other end. */
export class Sdk {
  #driver;
  #shutdowns = new Set();

  static async start(version, properties = {}) {
    const jars = await jarsOf(`sdk-${version}`, source("java/pom.xml"), [`-Dsdk.version=${version}`]);
    const classPath = await compiled("driver", [source("java/Driver.java")], jars);
    const command = (home) => javaCommand({ home, classPath, mainClass: "Driver", properties });
    return new Sdk(version, await LineProcess.start(`Java SDK ${version}`, command));
  }

  constructor(version, driver) {
    this.version = version;
    this.#driver = driver;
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
    const { name, events } = this.#driver.listener();
    return { events, toJSON: () => ({ listener: name }) };
  }

  async shutDownClients() {
    await Promise.all([...this.#shutdowns].map((shutDown) => shutDown()));
  }

  kill() {
    return this.#driver.kill();
  }

  async #open(factory, create, properties, shutdownMethod = "shutDown") {
    const target = this.#driver.newName("client");
    await this.#driver.call({
      target: `${API}.${factory}`,
      method: create,
      args: [properties],
      keep: target,
    });
    const shutDown = () => {
      this.#shutdowns.delete(shutDown);
      return this.#driver.call({ target, method: shutdownMethod, args: [] });
    };
    this.#shutdowns.add(shutDown);
    return new Proxy(
      // With a `then`, `await` would take the client for a promise.
      // biome-ignore lint/suspicious/noThenProperty: it is there to be undefined
      { shutDown, then: undefined },
      {
        get: (own, method) =>
          method in own ? own[method] : (...args) => this.#driver.call({ target, method, args }),
      },
    );
  }
}

/** A cold JVM on a busy machine can outlast the SDK's first attempt to connect. */
export async function connected(client) {
  await eventually(async () => assert.is(await client.getServerStatus(), "UP"));
  return client;
}
