import type { Result } from "../../src/load/result.js";
import type { Kind } from "../contenders.js";
import { ETCD_PUT } from "../etcd.js";
import {
  applyLoad,
  type Figure,
  type LoadSpec,
  NACOS_PROTOCOL,
  type Scenario,
  serverCpu,
} from "../scenario.js";
import { countingElections } from "./elections.js";

type Figures = (result: Result) => Figure[];

const STORM_WARMUP_CONNECTIONS = 500;

const generatorCores: Figures = ({ generator }) => [{ name: "generator, cores", value: generator.cores }];

const throughput: Figures = (result) => [
  serverCpu(result),
  { name: "ops/s", value: result.perSecond, better: "higher" },
  { name: "generator CPU, µs/op", value: result.generator.cpuMicrosPerOperation },
];

const latency: Figures = (result) => [
  { name: "p50, ms", value: result.latencyMs.p50, better: "lower" },
  { name: "p99, ms", value: result.latencyMs.p99, better: "lower" },
  serverCpu(result),
  ...generatorCores(result),
];

const allTold: Figures = (result) => [
  { name: "all told, ms", value: result.latencyMs.p50, better: "lower" },
  serverCpu(result),
  ...generatorCores(result),
];

function loadScenario(
  summary: string,
  spec: LoadSpec,
  figures: Figures = throughput,
  extraKind?: Kind,
): Scenario {
  return {
    summary,
    nodes: 1,
    kinds: extraKind ? [...NACOS_PROTOCOL, extraKind] : NACOS_PROTOCOL,
    async measure(deployment, timing) {
      const workload = deployment.contender.kind === "etcd" ? ETCD_PUT : spec.workload;
      const result = await applyLoad(deployment, timing, { ...spec, ...timing.overrides, workload });
      return { figures: figures(result), runs: [result] };
    },
  };
}

function onThreeNodes(scenario: Scenario): Scenario {
  const kinds = scenario.kinds.filter((kind) => kind !== "echo");
  return { ...scenario, summary: `${scenario.summary}, on three nodes`, nodes: 3, kinds };
}

function onTheLane(scenario: Scenario): Scenario {
  return { ...scenario, kinds: ["muster"] };
}

const LARGE_FAN_OUT = { maxWarmup: 0, connections: 500, instances: 500 };

const register = loadScenario(
  "ephemeral registrations over gRPC",
  { workload: "register" },
  throughput,
  "echo",
);
const push = loadScenario(
  "change to push, at 1,000 changes/s",
  { workload: "push", maxWarmup: 0, warmup: 3 },
  latency,
);
const persistent = loadScenario("persistent registrations, 256 in flight", {
  workload: "register-persistent",
});
const publish = loadScenario(
  "publications of 256 bytes, 256 in flight",
  { workload: "config-publish", contentBytes: 256 },
  throughput,
  "etcd",
);

const storm: Scenario = {
  summary: "5,000 clients connect, register and subscribe at once",
  nodes: 1,
  kinds: NACOS_PROTOCOL,
  async measure(deployment, timing) {
    if (!deployment.warmed.has("storm") && timing.maxWarmup > 0) {
      await applyLoad(deployment, timing, { workload: "storm", connections: STORM_WARMUP_CONNECTIONS });
      deployment.warmed.add("storm");
    }
    const result = await applyLoad(deployment, timing, { workload: "storm", ...timing.overrides });
    const allRight: Figure = { name: "all lists right, s", value: result.seconds, better: "lower" };
    return { figures: [allRight, serverCpu(result), ...generatorCores(result)], runs: [result] };
  },
};

export const LOAD_SCENARIOS: Record<string, Scenario> = {
  register,
  "register-3": onThreeNodes(register),
  "query-10": loadScenario("queries of services of 10 instances", { workload: "query" }),
  "query-1000": loadScenario("queries of a service of 1,000 instances", {
    workload: "query",
    services: 1,
    instances: 1000,
  }),
  "config-read": loadScenario("config reads over gRPC", { workload: "config-read" }),
  "http-register": loadScenario("ephemeral registrations over HTTP", { workload: "http-register" }),
  "http-beat": loadScenario("heartbeats over HTTP", { workload: "http-beat" }),
  "http-list": loadScenario("lists of 10 instances over HTTP", { workload: "http-list" }),
  "http-config-read": loadScenario("config reads over HTTP", { workload: "http-config-read" }),
  publish,
  "publish-3": countingElections(onThreeNodes(publish)),
  persistent,
  "persistent-3": countingElections(onThreeNodes(persistent)),
  push,
  "push-3": { ...onThreeNodes(push), summary: "change on one node to push on another, at 1,000 changes/s" },
  "fan-out": loadScenario("one change to 5,000 subscribers", { workload: "fan-out", maxWarmup: 0 }, allTold),
  "fan-out-large": loadScenario(
    "one change in 500 instances to 500 subscribers",
    { workload: "fan-out", ...LARGE_FAN_OUT },
    allTold,
  ),
  "lane-register": onTheLane(
    loadScenario("ephemeral registrations on the stream lane", { workload: "lane-register" }),
  ),
  "lane-fan-out": onTheLane(
    loadScenario("fan-out with deltas", { workload: "lane-fan-out", maxWarmup: 0 }, allTold),
  ),
  "lane-fan-out-large": onTheLane(
    loadScenario("fan-out-large with deltas", { workload: "lane-fan-out", ...LARGE_FAN_OUT }, allTold),
  ),
  "config-fan-out": loadScenario(
    "one publication to 5,000 listeners",
    { workload: "config-fan-out", maxWarmup: 0 },
    allTold,
  ),
  storm,
  "storm-3": onThreeNodes(storm),
};
