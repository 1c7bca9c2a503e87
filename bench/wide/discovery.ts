import assert from "node:assert/strict";
import type { Connection } from "../../src/client/index.js";
import type { Instance } from "../../src/load/data.js";
import { HttpClient } from "../../src/load/http-client.js";
import { retry } from "../../src/load/waiting.js";
import { times } from "../../src/load/workload.js";
import { metricsOf, samplesOf } from "../scenarios/metrics.js";
import type { Bench } from "./bench.js";

/* What the areas of discovery share. */

export const ORDERS = { namespace: "public", groupName: "DEFAULT_GROUP", serviceName: "orders" };
export const WAIT_MS = 60_000;

const HTTP_CONNECTIONS = 64;
const POLL_MS = 200;

export function register(
  provider: Connection,
  instance: Instance,
  serviceName: string = ORDERS.serviceName,
): Promise<unknown> {
  return provider.request("InstanceRequest", { ...ORDERS, serviceName, type: "registerInstance", instance });
}

export function registerBatch(provider: Connection, instances: Instance[]): Promise<unknown> {
  return provider.request("BatchInstanceRequest", { ...ORDERS, type: "batchRegisterInstance", instances });
}

/** Sends one request for each set of fields, over a few connections. */
export async function sendAll(
  { address }: Bench,
  method: "POST" | "PUT" | "DELETE",
  path: string,
  requests: Record<string, string>[],
): Promise<void> {
  const waiting = requests.values();
  const send = async (): Promise<void> => {
    const client = new HttpClient(address, WAIT_MS);
    for (const fields of waiting) await client.send(client.encode(method, `/nacos${path}`, fields));
    client.close();
  };
  await Promise.all(times(HTTP_CONNECTIONS, send));
}

export function fieldsOf(
  { ip, port, metadata }: Instance,
  serviceName: string = ORDERS.serviceName,
): Record<string, string> {
  return { serviceName, ip, port: String(port), metadata: JSON.stringify(metadata) };
}

export function untilGauge({ address }: Bench, name: string, value: number): Promise<void> {
  const read = async (): Promise<void> => {
    const samples = samplesOf(await metricsOf(address), name);
    assert.ok(samples.length > 0);
    assert.equal(
      samples.reduce((sum, sample) => sum + sample.value, 0),
      value,
    );
  };
  return retry(read, WAIT_MS, POLL_MS);
}

/** Times a GET whose reply must name something so many times. */
export function timeCount(
  bench: Bench,
  [door, operation]: [string, string],
  place: string,
  marker: string,
  count: number,
): Promise<void> {
  const [path, query] = place.split("?");
  const fields = Object.fromEntries(new URLSearchParams(query));
  return bench.time(door, operation, async () =>
    assert.equal((await bench.http(`GET ${path}`, fields)).split(marker).length - 1, count),
  );
}

/** Every way to read or edit the service `orders`, which holds these instances. */
export async function timeService(bench: Bench, instances: Instance[]): Promise<void> {
  const count = instances.length;
  const { ip, port } = instances[bench.data.below(count)] as Instance;
  const service = "serviceName=orders";
  const one = { serviceName: "orders", ip, port };
  const HOST = '"instanceId":';
  const reads: [string, string, string, string, number][] = [
    ["HTTP v1", "list instances", `/v1/ns/instance/list?${service}`, HOST, count],
    ["HTTP v2", "list instances", `/v2/ns/instance/list?${service}`, HOST, count],
    ["HTTP v3", "list instances", `/v3/client/ns/instance/list?${service}`, HOST, count],
    ["HTTP v3", "list instances as an operator", `/v3/admin/ns/instance/list?${service}`, HOST, count],
    ["HTTP v1", "page of instances", `/v1/ns/catalog/instances?${service}&pageNo=2&pageSize=20`, HOST, 20],
    ["HTTP v2", "describe an instance", `/v2/ns/instance?${service}&ip=${ip}&port=${port}`, HOST, 1],
    ["HTTP v2", "describe the service", `/v2/ns/service?${service}`, '"clusterName":', 1],
    ["HTTP v3", "search services", "/v3/admin/ns/service/list", `"ipCount":${count},`, 1],
    [
      "HTTP v1",
      "search services with instances",
      "/v1/ns/catalog/services?withInstances=true",
      '"ip":',
      count,
    ],
    [
      "HTTP v3",
      "search services with instances",
      "/v3/admin/ns/service/list?withInstances=true",
      HOST,
      count,
    ],
    ["HTTP v2", "list publishers", `/v2/ns/client/service/publisher/list?${service}`, '"ip":', count],
    ["Prometheus", "discover targets", "/prometheus", '"targets":', count],
    ["console", "page of instances", `/v3/muster/service?${service}&pageSize=20`, HOST, 20],
    ["console", "search instances", `/v3/muster/service?${service}&search=${ip}:`, HOST, 1],
    [
      "console",
      "why is it listed",
      `/v3/muster/events/why?service=orders&ip=${ip}&port=${port}`,
      '"serving"',
      1,
    ],
  ];
  for (const [door, operation, ...rest] of reads) await timeCount(bench, [door, operation], ...rest);

  const change = (run: number): Promise<string> =>
    bench.http("PUT /v1/ns/instance", { ...one, weight: 2 + run });
  await bench.time("HTTP v1", "override an instance", change);
  await bench.time("HTTP v2", "update the service", () =>
    bench.http("PUT /v2/ns/service", { serviceName: "orders", protectThreshold: 0 }),
  );
  const reader = await bench.connect();
  const query = async (): Promise<void> => {
    const { serviceInfo } = await reader.request<{ serviceInfo: { hosts: unknown[] } }>(
      "ServiceQueryRequest",
      ORDERS,
    );
    assert.equal(serviceInfo.hosts.length, count);
  };
  await bench.time("gRPC", "query", query);
  await bench.time("gRPC", "query after a change", query, { prepare: change, runs: 5 });
  for (const lane of [false, true]) {
    const door = lane ? "SDK, lane" : "SDK, stock";
    const { naming } = bench.sdk({ lane });
    await bench.time(door, "query", async () => assert.equal((await naming.query("orders")).length, count));
    await bench.time(door, "subscribe, and hear of a change", async (run) => {
      const weight = 100 * (1 + Number(lane)) + run;
      let heard = (): void => {};
      const hearing = new Promise<void>((resolve) => (heard = resolve));
      const watcher = await naming.subscribe("orders", ({ changed }) => {
        if (changed.some((host) => host.weight === weight)) heard();
      });
      await bench.http("PUT /v1/ns/instance", { ...one, weight });
      await hearing;
      await watcher.close();
    });
  }
  const list = async (): Promise<void> =>
    assert.equal((await bench.command("instance", "list", "orders")).trim().split("\n").length, count + 1);
  await bench.time("command", "instance list", list, { runs: 1 });
  await bench.time("HTTP v2", "override every instance", async (run) => {
    const fields = { serviceName: "orders", metadata: `release=${run}` };
    const { data } = await bench.json<{ data: { updated: string[] } }>(
      "PUT /v2/ns/instance/metadata/batch",
      fields,
    );
    assert.equal(data.updated.length, count);
  });
  await bench.time("gRPC", "query after a change, all overridden", query, { prepare: change, runs: 5 });
}
