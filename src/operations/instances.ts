import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { beatTimings, type Host, type InstanceAddress } from "../model/instance.js";
import type { HostAddress } from "../model/naming-views.js";
import type { OverrideEdit } from "../model/service-settings.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { requesterOf } from "./caller.js";
import { checkTimings } from "./discovery.js";
import { listOf } from "./fields.js";
import { checkProbeable } from "./health-checks.js";
import { addressFields, instance, keyOf, metadata, onService, serviceFields } from "./naming-fields.js";
import { commit, currentService, refusal } from "./naming-log.js";
import { currentView } from "./naming-views.js";
import { operation } from "./operation.js";
import { validate } from "./validate.js";

/* Instances that belong to an `ip:port` and not to a connection, and operators' edits of any instance. */

const address = z
  .object(addressFields)
  .transform(({ ip, port, clusterName }): InstanceAddress => ({ ip, port, cluster: clusterName }));
const withInstance = z.object({ ...serviceFields, instance });
const withAddress = z.object({ ...serviceFields, instance: address });

export const registerPersistent = operation({
  name: "instance.register-persistent",
  input: withInstance,
  claims: onService("write"),
  async handle(input, _caller, services) {
    checkProbeable(input.instance.ip);
    const registration = { service: keyOf(input), instance: input.instance };
    await services.naming.ask("admitPersistent", registration);
    await commit(services, { type: "register", ...registration });
  },
});

export const deregisterPersistent = operation({
  name: "instance.deregister-persistent",
  input: withAddress,
  claims: onService("write"),
  handle: (input, _caller, services) =>
    commit(services, {
      type: "deregister",
      service: keyOf(input),
      ip: input.instance.ip,
      port: input.instance.port,
    }),
});

export const registerHeartbeat = operation({
  name: "instance.register-heartbeat",
  input: withInstance,
  claims: onService("write"),
  handle(input, caller, { naming }) {
    checkTimings(input.instance);
    return naming.ask("registerHeartbeat", {
      service: keyOf(input),
      instance: input.instance,
      caller: requesterOf(caller),
    });
  },
});

export const deregisterHeartbeat = operation({
  name: "instance.deregister-heartbeat",
  input: withAddress,
  claims: onService("write"),
  handle: (input, caller, { naming }) =>
    naming.ask("deregisterHeartbeat", {
      caller: requesterOf(caller),
      service: keyOf(input),
      ip: input.instance.ip,
      port: input.instance.port,
    }),
});

/**
 * Yields the interval in milliseconds, or undefined for a light beat from an unknown instance. A
 * full one registers it, as that is the only way back for the npm, Go and Python clients.
 * `full` holds the rest of the instance, which is checked only then.
 */
export const beat = operation({
  name: "instance.beat",
  vital: true,
  input: z.object({ ...serviceFields, instance: address, full: z.custom<object>().optional() }),
  claims: onService("write"),
  async handle(input, caller, { naming }) {
    const service = keyOf(input);
    const intervalMs = await naming.ask("beat", {
      caller: requesterOf(caller),
      service,
      ip: input.instance.ip,
      port: input.instance.port,
    });
    if (intervalMs !== undefined || input.full === undefined) return intervalMs;
    const { ip, port, cluster: clusterName } = input.instance;
    const registered = validate(instance, { ...input.full, ip, port, clusterName });
    checkTimings(registered);
    await naming.ask("registerHeartbeat", { service, instance: registered, caller: requesterOf(caller) });
    return beatTimings(registered).intervalMs;
  },
});

/** From this node's view, so that it needs no leader. Disabled instances are found too. */
export const findInstance = operation({
  name: "instance.find",
  input: withAddress,
  claims: onService("read"),
  async handle(input, _caller, { office }): Promise<Host | undefined> {
    const { ip, port, cluster } = input.instance;
    const hosts = await office.mailbox(NAMING_VIEWS).ask("hostsAt", { service: keyOf(input), ip, port });
    return hosts.find((host) => host.cluster === cluster);
  },
});

/** Edits the overrides of the listed hosts, or of all, and yields those that it found. */
export const overrideInstances = operation({
  name: "instance.override",
  input: z.object({
    ...serviceFields,
    instances: listOf(address, LIMITS.batchInstances).optional(),
    weight: z.number().optional(),
    enabled: z.boolean().optional(),
    metadata: z.object({ mode: z.enum(["replace", "merge", "remove"]), json: metadata }).optional(),
  }),
  claims: onService("write"),
  async handle(input, _caller, services): Promise<HostAddress[]> {
    const query = { service: keyOf(input), among: input.instances };
    const hosts = await currentView(services, query.service, (views) => views.ask("hostAddresses", query));
    if (hosts.length === 0) return hosts;
    const edit: OverrideEdit = { weight: input.weight, enabled: input.enabled, metadata: input.metadata };
    const addresses = hosts.map(({ ip, port, cluster }) => ({ ip, port, cluster }));
    await commit(services, {
      type: "override",
      service: keyOf(input),
      addresses,
      persistent: !hosts[0]?.ephemeral,
      edit,
    });
    return hosts;
  },
});

export const setInstanceHealth = operation({
  name: "instance.set-health",
  input: z.object({ ...serviceFields, instance: address, healthy: z.boolean() }),
  claims: onService("write"),
  async handle(input, _caller, services) {
    const { clusters } = await currentService(services, input);
    const cluster = clusters.find(({ name }) => name === input.instance.cluster);
    if (!cluster) throw refusal("no-instance");
    if (cluster.checker.type !== "NONE") {
      throw new ServerError(
        "conflict",
        `health is decided by the cluster's ${cluster.checker.type} check; set its checker to NONE first`,
      );
    }
    const change = { service: keyOf(input), address: input.instance, healthy: input.healthy };
    await commit(services, { type: "set-health", changes: [change] });
  },
});
