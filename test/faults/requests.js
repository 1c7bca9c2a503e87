import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { Connection } from "#src/client/index.js";

const CONFIG_ABSENT = 300;

/** Instances use this port, so that a health check could reach no other program. */
const provider = createServer((socket) => socket.destroy()).unref();
await once(provider.listen(0, "127.0.0.1"), "listening");

const configKey = (dataId) => ({ dataId, group: "DEFAULT_GROUP", tenant: "" });
const serviceKey = (serviceName) => ({ serviceName, groupName: "DEFAULT_GROUP", namespace: "public" });

const names = [];

function instanceRequest(type, serviceName, clusterName, metadata) {
  if (!names.includes(clusterName)) names.push(clusterName);
  const instance = {
    ip: `127.0.0.${names.indexOf(clusterName) + 1}`,
    port: provider.address().port,
    clusterName,
    metadata,
  };
  return { ...serviceKey(serviceName), type, instance };
}

/** The requests that the fault tests make of one node. It connects when it has no open connection. */
export class NodeClient {
  #connection;
  #opening;

  constructor(node, timeoutMs = 20_000, headers = {}) {
    this.node = node;
    this.options = { timeoutMs, headers, idleMs: 0 };
  }

  async connect() {
    if (this.#connection?.isOpen) return;
    this.#opening ??= Connection.open(this.node.address, this.options).finally(() => {
      this.#opening = undefined;
    });
    this.#connection = await this.#opening;
  }

  async close() {
    await this.#connection?.close();
  }

  /** With `expected`, only if the config has that content or is absent. */
  publish(dataId, content, expected) {
    const casMd5 = expected === undefined ? undefined : createHash("md5").update(expected).digest("hex");
    return this.#request("ConfigPublishRequest", { ...configKey(dataId), content, casMd5 });
  }

  remove(dataId) {
    return this.#request("ConfigRemoveRequest", configKey(dataId));
  }

  /** The content, which is empty for an absent config. */
  async read(dataId) {
    try {
      return (await this.#request("ConfigQueryRequest", configKey(dataId))).content;
    } catch (error) {
      if (error.code === "refused" && error.errorCode === CONFIG_ABSENT) return "";
      throw error;
    }
  }

  /** Each name has an address of its own, and is stored as the instance's cluster. */
  register(service, name, metadata = {}, requestType = "PersistentInstanceRequest") {
    return this.#request(requestType, instanceRequest("registerInstance", service, name, metadata));
  }

  deregister(service, name) {
    return this.#request("PersistentInstanceRequest", instanceRequest("deregisterInstance", service, name));
  }

  async hosts(service) {
    return (await this.#request("ServiceQueryRequest", serviceKey(service))).serviceInfo.hosts;
  }

  /** Each instance's metadata by its name, as this node has them now. */
  async instances(service) {
    return Object.fromEntries((await this.hosts(service)).map((host) => [host.clusterName, host.metadata]));
  }

  /** Discovery is answered locally. After a config read, the node has applied all that was acknowledged. */
  async currentInstances(service) {
    await this.read("barrier");
    return this.instances(service);
  }

  async #request(type, body) {
    await this.connect();
    return this.#connection.request(type, body);
  }
}

export async function withClient(node, body) {
  const client = new NodeClient(node);
  try {
    return await body(client);
  } finally {
    await client.close();
  }
}
