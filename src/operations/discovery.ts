import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { listing } from "../model/access.js";
import { returnsSlowly } from "../model/client.js";
import { beatTimings, type Instance, writeInstances } from "../model/instance.js";
import { type Caller, openConnection } from "./caller.js";
import { flag, listOf, unsetAs, wholeNumber } from "./fields.js";
import {
  addressFields,
  clusterList,
  instance,
  keyOf,
  onService,
  type ServiceInput,
  serviceClaim,
  serviceFields,
  serviceOf,
} from "./naming-fields.js";
import { findServices } from "./naming-views.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

/* What applications ask of the registry. */

export function checkTimings(given: Instance): void {
  const { intervalMs, unhealthyAfterMs, deleteAfterMs } = beatTimings(given);
  if (intervalMs > Math.min(unhealthyAfterMs, deleteAfterMs)) {
    throw new ServerError(
      "invalid",
      "preserved.heart.beat.interval may not exceed the heartbeat or delete timeout",
    );
  }
}

function publish(
  input: ServiceInput,
  instances: Instance[],
  caller: Caller,
  { naming }: Services,
): Promise<void> {
  const { id, clientVersion } = openConnection(caller);
  return naming.ask("publish", [id, keyOf(input), writeInstances(instances), returnsSlowly(clientVersion)]);
}

/** A connection has one slot in each service, which this replaces. */
export const registerInstance = operation({
  name: "instance.register",
  input: z.object({ ...serviceFields, instance }),
  claims: onService("write"),
  handle(input, caller, services) {
    checkTimings(input.instance);
    return publish(input, [input.instance], caller, services);
  },
});

export const registerInstances = operation({
  name: "instance.register-batch",
  input: z.object({ ...serviceFields, instances: listOf(instance, LIMITS.batchInstances) }),
  claims: onService("write"),
  handle: (input, caller, services) => publish(input, input.instances, caller, services),
});

/** Empties the connection's slot, whichever instance the request names. */
export const deregisterInstances = operation({
  name: "instance.deregister",
  input: z.object({
    ...serviceFields,
    instance: z.object({ ip: addressFields.ip, port: addressFields.port }).optional().catch(undefined),
  }),
  claims: onService("write"),
  handle: (input, caller, { naming }) =>
    naming.ask("deregister", {
      clientId: openConnection(caller).id,
      service: keyOf(input),
      named: input.instance,
    }),
});

export const queryService = operation({
  name: "service.query",
  input: z.object({ ...serviceFields, clusters: clusterList, healthyOnly: flag }),
  claims: onService("read"),
  handle: (input, _caller, { hostLists }) =>
    hostLists.get(serviceOf(input), { clusters: input.clusters, healthyOnly: input.healthyOnly }, "query"),
});

export const subscribeService = operation({
  name: "service.subscribe",
  input: z.object({ ...serviceFields, clusters: clusterList, subscribe: flag }),
  claims: onService("read"),
  handle(input, caller, { subscriptions, hostLists, limits }) {
    const service = serviceOf(input);
    if (input.subscribe) limits.checkWatches(subscriptions.watch, openConnection(caller), [keyOf(input)]);
    // Recorded before the list is read, so that no change can fall between the two.
    if (input.subscribe) subscriptions.add(openConnection(caller), service, input.clusters);
    else subscriptions.remove(openConnection(caller), service);
    return hostLists.get(service, { clusters: input.clusters, healthyOnly: false }, "subscription");
  },
});

const INT32_MAX = 2 ** 31 - 1;
const pageField = unsetAs(wholeNumber(-INT32_MAX - 1, INT32_MAX), 0);

export const listServiceNames = operation({
  name: "service.names",
  input: z.object({
    namespace: serviceFields.namespace,
    groupName: serviceFields.groupName,
    pageNo: pageField,
    pageSize: pageField,
  }),
  claims: ({ namespace }) => [listing("naming", namespace)],
  async handle({ namespace, groupName: group, pageNo, pageSize }, _caller, services, allows) {
    const limit = Math.max(0, pageSize);
    const offset = Math.max(0, pageNo - 1) * limit;
    if (allows(serviceClaim("read", { namespace, group, name: "*" })))
      return services.naming.ask("serviceNames", { namespace, group, offset, limit });
    const search = { namespace, group: `^${group}$`, name: "", having: undefined, grants: allows.grants };
    const { totalCount, items } = await findServices(services, { ...search, offset, limit });
    return { count: totalCount, names: items.map(({ name }) => name) };
  },
});
