import type { ClientKind } from "../model/client.js";
import type { Holding, Service } from "../model/holding.js";
import { type Instance, sameInstance } from "../model/instance.js";
import { parseServiceKey, type ServiceName } from "../model/service.js";
import type { Requester, Source, Trace } from "../model/trace.js";
import type { Effect } from "./registry.js";
import { instancesAt, publishersOf } from "./rivals.js";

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

/** Among the instances of a publication, be it as it is or as it was. */
function find(instances: readonly Instance[], sought: Instance): Instance | undefined {
  return instancesAt({ instances }, sought).findLast(({ cluster }) => cluster === sought.cluster);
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

  for (const instance of before) {
    if (find(after, instance)) continue;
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
    const was = find(before, instance);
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
