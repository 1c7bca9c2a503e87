import { DEFAULT_BEAT_TIMINGS, DEFAULT_CLUSTER } from "../../model/instance.js";
import type { HostAddress } from "../../model/naming-views.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import {
  beat,
  deregisterHeartbeat,
  deregisterPersistent,
  findInstance,
  overrideInstances,
  registerHeartbeat,
  registerPersistent,
  setInstanceHealth,
} from "../../operations/instances.js";
import { pollService } from "../../operations/udp-poll.js";
import { encodeServiceInfo, type ServiceInfo } from "../../wire/hosts.js";
import { isJsonObject } from "../../wire/json-body.js";
import type { Call } from "./call.js";
import { badParameter, errorEnvelope, HttpError, on } from "./failures.js";
import { addressIn, clusterIn, metadataIn, NAMING, SERVICE, serviceIn } from "./naming-parameters.js";
import { hostShaper } from "./naming-shapes.js";
import { bare, ENVELOPE_OPENING, JSON_TEXT, Reply, replyOf } from "./reply.js";
import { type Route, under } from "./route.js";

const ADDRESS = `${SERVICE} ip* port* clusterName`;
const MAX_WEIGHT = 10_000;

const OK = { 1: replyOf("ok", 1), 2: replyOf("ok", 2), 3: replyOf("ok", 3) };

function beatReply(code: number, clientBeatInterval: number): Reply {
  return bare({ clientBeatInterval, code, lightBeatEnabled: true });
}

const BEAT_ACCEPTED = 10_200;
const USUAL_BEAT = beatReply(BEAT_ACCEPTED, DEFAULT_BEAT_TIMINGS.intervalMs);
/** On this code the Java SDK registers again. */
const UNKNOWN_BEAT = beatReply(20_404, DEFAULT_BEAT_TIMINGS.intervalMs);

function noInstance(): HttpError {
  return new HttpError([404, "notFound"], "the service has no instance with that ip, port and cluster");
}

function weightIn(call: Call): number | undefined {
  const weight = call.number("weight");
  if (weight === undefined || (weight >= 0 && weight <= MAX_WEIGHT)) return weight;
  throw badParameter("weight", `must be from 0 to ${MAX_WEIGHT}`, "weight");
}

/** The Java SDK registers with `enable` and updates with `enabled`. */
function enabledIn(call: Call): boolean | undefined {
  return call.boolean("enabled") ?? call.boolean("enable");
}

async function register(call: Call): Promise<Reply> {
  const { namespace, groupName, serviceName } = serviceIn(call);
  const instance = {
    ip: call.text("ip"),
    port: call.number("port"),
    clusterName: clusterIn(call),
    weight: weightIn(call),
    enabled: enabledIn(call),
    healthy: call.boolean("healthy"),
    metadata: metadataIn(call),
  };
  const operation = call.boolean("ephemeral") === false ? registerPersistent : registerHeartbeat;
  await call.run(operation, { namespace, groupName, serviceName, instance });
  return OK[call.version];
}

/** Clients in loosely typed languages send numbers as their applications gave them. */
function numeric(value: unknown): unknown {
  return typeof value === "string" ? Number(value) : value;
}

/** Yields the interval, or undefined for a light beat of an instance that is not registered. */
function sendBeat(call: Call): Promise<number | undefined> {
  const { namespace, groupName, serviceName } = serviceIn(call);
  const address = addressIn(call);
  const given = call.json("beat");
  if (given === undefined) return call.run(beat, { namespace, groupName, serviceName, instance: address });
  if (!isJsonObject(given)) throw badParameter("beat", "must be a JSON object");
  const instance = {
    ip: given.ip ?? address.ip,
    port: numeric(given.port) ?? address.port,
    clusterName: given.cluster || address.clusterName,
  };
  const full = { weight: numeric(given.weight), metadata: given.metadata };
  return call.run(beat, { namespace, groupName, serviceName, instance, full });
}

function listHosts(call: Call, clusters: string | undefined, healthyOnly?: boolean): Promise<ServiceInfo> {
  const { namespace, groupName, serviceName } = serviceIn(call);
  const udpPort = call.version === 3 ? undefined : call.number(call.version === 1 ? "udpPort" : "port");
  return call.run(pollService, {
    namespace,
    groupName,
    serviceName,
    clusters,
    healthyOnly,
    udpPort,
    app: call.text("app"),
  });
}

async function override(call: Call): Promise<Reply> {
  const json = metadataIn(call);
  const found = await call.run(overrideInstances, {
    ...serviceIn(call),
    instances: [addressIn(call)],
    weight: weightIn(call),
    enabled: enabledIn(call),
    metadata: json && { mode: "replace", json },
  });
  if (found.length === 0) throw noInstance();
  return OK[call.version];
}

function editMetadata(mode: "merge" | "remove"): Route["serve"] {
  const label = ({ ip, port, cluster, ephemeral }: HostAddress): string =>
    `${ip}:${port}:unknown:${cluster}:${ephemeral ? "ephemeral" : "persist"}`;
  return async (call) => {
    const listed = call.json("instances");
    const instances = Array.isArray(listed)
      ? listed.map((item) => (isJsonObject(item) ? { ...item, port: numeric(item.port) } : item))
      : listed;
    const metadata = { mode, json: metadataIn(call) };
    const found = await call
      .run(overrideInstances, { ...serviceIn(call), instances, metadata })
      .catch(on("not-found", () => []));
    return { updated: found.map(label) };
  };
}

export const INSTANCE_ROUTES: Route[] = [
  {
    at: under([...NAMING, "/v3/client/ns"], "POST", "/instance"),
    summary: "Register an instance",
    takes: `${ADDRESS} weight enabled healthy ephemeral metadata`,
    failures: { invalid: [400, "badInstance"] },
    serve: register,
  },
  {
    at: under([...NAMING, "/v3/client/ns"], "DELETE", "/instance"),
    summary: "Deregister an instance",
    takes: `${ADDRESS} ephemeral`,
    async serve(call) {
      const operation = call.boolean("ephemeral") === false ? deregisterPersistent : deregisterHeartbeat;
      await call.run(operation, { ...serviceIn(call), instance: addressIn(call) });
      return OK[call.version];
    },
  },
  {
    at: ["PUT /v1/ns/instance/beat", "PUT /v2/ns/instance/beat"],
    summary: "Send a heartbeat",
    takes: `${SERVICE} ip port clusterName beat`,
    async serve(call) {
      const intervalMs = await sendBeat(call);
      if (intervalMs === undefined) return UNKNOWN_BEAT;
      return intervalMs === DEFAULT_BEAT_TIMINGS.intervalMs
        ? USUAL_BEAT
        : beatReply(BEAT_ACCEPTED, intervalMs);
    },
  },
  {
    at: ["POST /v3/client/ns/instance?heartBeat=true"],
    summary: "Send a heartbeat",
    takes: ADDRESS,
    serve: async (call) => ((await sendBeat(call)) === undefined ? errorEnvelope("noInstance", null) : OK[3]),
  },
  {
    at: ["GET /v1/ns/instance/list", "GET /v2/ns/instance/list"],
    summary: "List a service's enabled instances, and with a UDP port subscribe to them",
    takes: (version) =>
      `${SERVICE} ${version === 1 ? "clusters udpPort" : "clusterName port"} healthyOnly app`,
    async serve(call) {
      const enveloped = call.version > 1;
      const clusters = call.text(enveloped ? "clusterName" : "clusters");
      const { name, groupName, lastRefTime, list } = await listHosts(
        call,
        clusters,
        call.boolean("healthyOnly"),
      );
      const info = { name: `${groupName}@@${name}`, groupName, clusters: clusters ?? "", lastRefTime, list };
      return new Reply(
        JSON_TEXT,
        encodeServiceInfo(enveloped ? ENVELOPE_OPENING : "", info, enveloped ? "}" : ""),
      );
    },
  },
  {
    at: ["GET /v3/client/ns/instance/list"],
    summary: "List a service's enabled instances",
    takes: `${SERVICE} clusterName healthyOnly`,
    async serve(call) {
      const { list } = await listHosts(call, clusterIn(call) ?? DEFAULT_CLUSTER, call.boolean("healthyOnly"));
      return new Reply(
        JSON_TEXT,
        Buffer.concat([Buffer.from(ENVELOPE_OPENING), list.hosts, Buffer.from("}")]),
      );
    },
  },
  {
    at: under(NAMING, "GET", "/instance"),
    summary: "Describe an instance",
    takes: ADDRESS,
    async serve(call) {
      const service = serviceIn(call);
      const found = await call.run(findInstance, { ...service, instance: addressIn(call) });
      if (!found) throw noInstance();
      const name = { namespace: "", group: service.groupName ?? DEFAULT_GROUP, name: service.serviceName };
      const host = hostShaper(name)(found);
      return call.version === 1 ? { service: host.serviceName, ...host } : host;
    },
  },
  {
    at: under(NAMING, "PUT", "/instance"),
    summary: "Override an instance's weight, enabled flag or metadata",
    takes: `${ADDRESS} weight enabled metadata`,
    failures: { "not-found": [400, "badInstance"] },
    serve: override,
  },
  {
    at: ["PATCH /v1/ns/instance", "PATCH /v2/ns/instance", "PUT /v3/admin/ns/instance/partial"],
    summary: "Override an instance's weight, enabled flag or metadata",
    takes: `${ADDRESS} weight enabled metadata`,
    serve: (call) => override(call).then((ok) => (call.version === 2 ? OK[1] : ok)),
  },
  {
    at: under(NAMING, "PUT", "/instance/metadata/batch"),
    summary: "Add metadata to the overrides of the listed instances, or of all",
    takes: `${SERVICE} metadata* instances`,
    serve: editMetadata("merge"),
  },
  {
    at: under(NAMING, "DELETE", "/instance/metadata/batch"),
    summary: "Remove metadata from the overrides of the listed instances, or of all",
    takes: `${SERVICE} metadata* instances`,
    serve: editMetadata("remove"),
  },
  {
    at: [...under(NAMING, "PUT", "/health/instance"), "PUT /v1/ns/health", "PUT /v2/ns/health"],
    summary: "Set the health of a persistent instance whose cluster has no check",
    takes: `${ADDRESS} healthy`,
    failures: { "not-found": [400, "noInstance"] },
    async serve(call) {
      const healthy = call.boolean("healthy") ?? call.boolean("valid");
      await call.run(setInstanceHealth, { ...serviceIn(call), instance: addressIn(call), healthy });
      return OK[call.version];
    },
  },
];
