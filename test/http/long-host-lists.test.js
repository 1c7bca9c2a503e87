import assert from "node:assert/strict";
import { times } from "#src/load/workload.js";
import { service } from "../support/naming.js";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("a service of more hosts than one slice takes");

test("every list of its hosts has each once", async ({ connect, http }) => {
  const ports = times(1100, (at) => at + 1);
  const provider = await connect();
  await provider.registerBatch(
    service("orders"),
    ports.map((port) => ({ ip: "127.0.0.1", port, metadata: { zone: "é" } })),
  );
  const read = async (route, query) => (await http(route, { serviceName: "orders", ...query })).json;
  const lists = [
    (await provider.query(service("orders"))).hosts,
    (await read("GET /v3/admin/ns/instance/list")).data,
    (await read("GET /v2/ns/client/service/publisher/list")).data,
    (await read("GET /prometheus")).map(({ targets }) => ({ port: Number(targets[0].split(":")[1]) })),
  ];
  const portsOf = (hosts) => hosts.map(({ port }) => port);
  for (const hosts of lists) assert.deepEqual(portsOf(hosts), ports);
  const { count, list } = await read("GET /v1/ns/catalog/instances", { pageNo: 2, pageSize: 550 });
  assert.deepEqual([count, portsOf(list)], [ports.length, ports.slice(550)]);
});

test.run();
