import type { ClientKind } from "../model/client.js";
import type { Holding, Service } from "../model/holding.js";
import { type Instance, sameAddress, sameInstance } from "../model/instance.js";
import { parseServiceKey, type ServiceName } from "../model/service.js";
import type { Requester, Source, Trace } from "../model/trace.js";
import type { Effect } from "./registry.js";
import { addressSlotOf, type BatchIndex, indexBatch, publishersOf } from "./rivals.js";

const names = new WeakMap<Service, ServiceName>();

function nameOf(service: Service): ServiceName {
  let name = names.get(service);
  if (!name) {
    name = parseServiceKey(service.key);
    names.set(service, name);
  }
  return name;
}

function sourceOf({ publication: { client, sequence, reason } }: Effect, own: Holding): Source {
  if (client.kind === "persistent") return "log";
  // A copy that this node has trimmed has a negative sequence.
  return client.holding === own || sequence < 0 || reason === "repaired" ? "here" : "peer";
}

/** Only batches are worth an index. Nearly every effect has at most one instance on each side. */
function indexOf(instances: readonly Instance[], sought: readonly Instance[]): BatchIndex | undefined {
  return instances.length > 1 && sought.length > 1 ? indexBatch(instances, addressSlotOf) : undefined;
}

function find(
  instances: readonly Instance[],
  index: BatchIndex | undefined,
  sought: Instance,
): Instance | undefined {
  return (index ? index.get(addressSlotOf(sought)) : instances)?.findLast((one) => sameAddress(one, sought));
}

/** Tells an effect instance by instance. A new weight or new metadata counts as registering. */
export function traceEffect(trace: Trace, effect: Effect, own: Holding, caller: Requester | undefined): void {
  const { publication, before } = effect;
  const { client, instances: after, reason } = publication;
  const service = nameOf(publication.service);
  const { id: clientId, holding } = client;
  const kind = client.kind as ClientKind;
  const owner = holding.owner.node;
  const source = sourceOf(effect, own);
  const previous = indexOf(before, after);
  const remaining = indexOf(after, before);

  for (const instance of before) {
    if (find(after, remaining, instance)) continue;
    const { ip, port, cluster } = instance;
    trace.emit({
      type: "deregister",
      reason,
      service,
      clientId,
      ip,
      port,
      cluster,
      kind,
      owner,
      source,
      caller,
      registeredAtMs: effect.beforeAtMs,
      ownerVanished: publication.sequence < 0,
      stillListed: publishersOf(publication.service, instance).length > 0,
    });
  }
  for (const instance of after) {
    const was = find(before, previous, instance);
    const { ip, port, cluster, healthy } = instance;
    if (!was || !sameInstance(was.healthy === healthy ? was : { ...was, healthy }, instance))
      trace.emit({ type: "register", service, clientId, ip, port, cluster, kind, owner, source, caller });
    if (was && was.healthy !== healthy)
      trace.emit({
        type: "health",
        healthy,
        service,
        clientId,
        ip,
        port,
        cluster,
        kind,
        owner,
        source,
        caller,
      });
  }
}
