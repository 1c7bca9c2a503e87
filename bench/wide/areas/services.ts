import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { inParallel } from "../../../src/load/waiting.js";
import type { Area } from "../bench.js";
import { fieldsOf, ORDERS, register, sendAll, timeCount, untilGauge } from "../discovery.js";

const CHECKPOINT_MS = 3000;

/** 10,000 services of one instance. Half are on one connection, and half are clients that speak HTTP. */
export const area: Area = {
  serveFlags: ["--empty-service-ms", "1000", "--checkpoint-ms", String(CHECKPOINT_MS)],
  async run(bench) {
    const expire = (value: boolean): Promise<string> =>
      bench.http("PUT /v1/ns/operator/switches", { entry: "expireInstance", value });
    const names = bench.data.names("service", 10_000 * bench.scale);
    const count = names.length;
    const half = count / 2;
    const provider = await bench.connect({ lane: true });
    await expire(false);
    await bench.once("gRPC, lane", "register half", () =>
      inParallel(names.slice(0, half), (name) => register(provider, bench.data.instance(), name)),
    );
    const metadata = { "preserved.heart.beat.interval": "1000", "preserved.ip.delete.timeout": "2000" };
    const requests = names.slice(half).map((name) => fieldsOf({ ...bench.data.instance(), metadata }, name));
    await bench.once("HTTP v1", "register half", () => sendAll(bench, "POST", "/v1/ns/instance", requests));
    await bench.time("none", "idle through a checkpoint", () => sleep(CHECKPOINT_MS), { runs: 1 });

    const search = "/v3/admin/ns/service/list?pageSize=20";
    const reads: [string, string, string, string, number][] = [
      ["HTTP v1", "page of names", "/v1/ns/service/list?pageNo=9&pageSize=20", "-service-", 20],
      ["HTTP v2", "all names", `/v2/ns/service/list?pageSize=${count}`, "-service-", count],
      ["console", "page of services", `${search}&pageNo=400`, "-service-", 20],
      ["console", "search by name", `${search}&serviceNameParam=-0-777$`, "-service-", 1],
      ["console", "page of services with instances", `${search}&ignoreEmptyService=true`, "-service-", 20],
      ["console", "search for unhealthy", `${search}&unhealthyOnly=true`, "-service-", 0],
      ["console", "namespaces", "/v3/muster/namespaces", `"serviceCount":${count}`, 1],
      [
        "HTTP v1",
        "all services in one page",
        `/v1/ns/catalog/services?pageSize=${count}`,
        "-service-",
        count,
      ],
      ["HTTP v1", "totals", "/v1/ns/operator/metrics?onlyStatus=false", `"clientCount":${half + 1},`, 1],
      ["HTTP v2", "list clients", "/v2/ns/client/list", "#true", half],
      ["HTTP v2", "describe a client", `/v2/ns/client?clientId=${provider.id}`, '"GRPC"', 1],
      [
        "HTTP v2",
        "list what a client registered",
        `/v2/ns/client/publish/list?clientId=${provider.id}`,
        "-service-",
        half,
      ],
      [
        "HTTP v2",
        "list a service's publishers",
        `/v2/ns/client/service/publisher/list?serviceName=${names[0]}`,
        '"ip":',
        1,
      ],
      [
        "Prometheus",
        "discover one service",
        `/prometheus/namespaceId/public/service/${names[0]}`,
        '"targets":',
        1,
      ],
      ["Prometheus", "discover targets", "/prometheus", '"targets":', count],
      ["HTTP", "metrics", "/actuator/prometheus", "# TYPE muster_services ", 1],
    ];
    for (const [door, operation, ...rest] of reads) await timeCount(bench, [door, operation], ...rest);
    const reader = await bench.connect();
    await bench.time("gRPC", "all names", async () => {
      const page = { ...ORDERS, pageNo: 1, pageSize: 2 ** 31 - 1 };
      assert.equal(
        (await reader.request<{ serviceNames: string[] }>("ServiceListRequest", page)).serviceNames.length,
        count,
      );
    });
    await bench.time("gRPC", "fuzzy watch", (run) =>
      reader.request("NamingFuzzyWatchRequest", {
        groupKeyPattern: `public>>*>>*-0-77${run}`,
        watchType: "WATCH",
        receivedGroupKeys: [],
        initializing: true,
      }),
    );
    for (const lane of [false, true]) {
      const { naming } = bench.sdk({ lane });
      await bench.time(lane ? "SDK, lane" : "SDK, stock", "all names", async () =>
        assert.equal((await naming.services()).length, count),
      );
    }
    const list = async (): Promise<void> =>
      assert.equal((await bench.command("service", "list")).trim().split("\n").length, count + 1);
    await bench.time("command", "service list", list, { runs: 1 });

    await bench.once("gRPC", "close the connection", async () => {
      await provider.close();
      await untilGauge(bench, "muster_instances", half);
    });
    await bench.once("none", "the rest expire, and the empty services go", async () => {
      await expire(true);
      await untilGauge(bench, "muster_services", 0);
    });
  },
};
