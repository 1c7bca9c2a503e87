import * as assert from "uvu/assert";
import { Connection } from "#src/client/index.js";
import { eventually } from "./eventually.js";
import { startTestServer } from "./server.js";
import { suite } from "./uvu.js";

export function service(serviceName, fields = {}) {
  return { namespace: "public", groupName: "DEFAULT_GROUP", serviceName, ...fields };
}

export const addressesOf = ({ hosts }) => hosts.map(({ ip, port }) => `${ip}:${port}`).sort();

/** A connection with the naming requests, which keeps every list that it is pushed. */
export async function connectNaming(address, options = {}) {
  const connection = await Connection.open(address, { timeoutMs: 20_000, ...options });
  const lists = [];
  connection.on("push", ({ type, body }) => {
    if (type === "NotifySubscriberRequest") lists.push(body.serviceInfo);
  });
  const write = (requestType, type) => (where, instance) =>
    connection.request(requestType, { ...where, type, instance });
  const read = async (type, body) => (await connection.request(type, body)).serviceInfo;
  return Object.assign(connection, {
    lists,
    register: write("InstanceRequest", "registerInstance"),
    deregister: write("InstanceRequest", "deregisterInstance"),
    registerPersistent: write("PersistentInstanceRequest", "registerInstance"),
    deregisterPersistent: write("PersistentInstanceRequest", "deregisterInstance"),
    registerBatch: (where, instances) =>
      connection.request("BatchInstanceRequest", { ...where, type: "batchRegisterInstance", instances }),
    query: (where, fields) => read("ServiceQueryRequest", { ...where, ...fields }),
    subscribe: (where, fields) => read("SubscribeServiceRequest", { ...where, subscribe: true, ...fields }),
    /** Waits until the latest list pushed holds exactly these addresses. */
    pushed: (addresses) =>
      eventually(() => {
        assert.ok(lists.length > 0, "nothing has been pushed");
        assert.equal(addressesOf(lists.at(-1)), addresses);
        return lists.at(-1);
      }),
  });
}

/** Tests that share one node. Each gets `server`, the `events` traced, and `connect`, whose connections end with it. */
export function nodeSuite(name, options) {
  const test = suite(name);
  const connections = [];
  test.before(async (context) => {
    context.server = await startTestServer(options);
    context.events = [];
    context.server.onTrace((event) => context.events.push(event));
    context.connect = async (connectionOptions, address = context.server.address) => {
      const connection = await connectNaming(address, connectionOptions);
      connections.push(connection);
      return connection;
    };
  });
  test.after.each(() => Promise.all(connections.splice(0).map((connection) => connection.close())));
  test.after(({ server }) => server.stop());
  return test;
}
