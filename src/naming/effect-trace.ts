import { addressKey, type Instance, sameInstance } from "../model/instance.js";
import { parseServiceKey } from "../model/service.js";
import type { Requester, TraceFacts } from "../model/trace.js";
import type { Effect } from "./registry.js";

/** Tells an effect instance by instance. A new weight or new metadata counts as registering. */
export function traceOf({ publication, before }: Effect, caller?: Requester): TraceFacts[] {
  const { client, instances: after, reason } = publication;
  const service = parseServiceKey(publication.service.key);
  const facts = ({ ip, port, cluster }: Instance) => ({
    service,
    clientId: client.id,
    ip,
    port,
    cluster,
    ...(caller && { caller }),
  });
  const previous = new Map(before.map((instance) => [addressKey(instance), instance]));
  const remaining = new Set(after.map(addressKey));
  const events: TraceFacts[] = [];
  for (const [address, instance] of previous) {
    if (!remaining.has(address)) events.push({ type: "deregister", reason, ...facts(instance) });
  }
  for (const instance of after) {
    const was = previous.get(addressKey(instance));
    const { healthy } = instance;
    if (!was || !sameInstance({ ...was, healthy }, instance))
      events.push({ type: "register", ...facts(instance) });
    if (was && was.healthy !== healthy) events.push({ type: "health", healthy, ...facts(instance) });
  }
  return events;
}
