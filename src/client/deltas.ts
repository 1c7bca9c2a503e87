import { canonicalNamespace } from "../model/namespace.js";
import { DEFAULT_GROUP, serviceKey } from "../model/service.js";
import { applyDelta, type Run } from "../wire/delta.js";
import type { JsonObject } from "../wire/json-body.js";

interface DeltaPush {
  namespace: string;
  revision: number;
  baseRevision?: number;
  serviceInfo: { name: string; groupName: string; hosts: (object | Run)[] };
}

function keyOf(namespace: unknown, group: unknown, name: unknown): string {
  return serviceKey({
    namespace: canonicalNamespace(String(namespace ?? "")),
    group: String(group || DEFAULT_GROUP),
    name: String(name),
  });
}

/** The last list that one connection was pushed of each service, on which the next push may build. */
export class DeltaBases {
  readonly #bases = new Map<string, { revision: number; hosts: readonly object[] }>();

  /** The body of the stock push that this one stands for, or undefined if its base is not held. */
  expand(body: JsonObject): JsonObject | undefined {
    const { namespace, revision, baseRevision, serviceInfo } = body as unknown as DeltaPush;
    const key = keyOf(namespace, serviceInfo.groupName, serviceInfo.name);
    const base = baseRevision === undefined ? undefined : this.#bases.get(key);
    const hosts = base?.revision === baseRevision && applyDelta(base?.hosts ?? [], serviceInfo.hosts);
    if (!hosts) return undefined;
    this.#bases.set(key, { revision, hosts });
    return { requestId: body.requestId, serviceInfo: { ...serviceInfo, hosts: [...hosts] } };
  }

  /** Given a `SubscribeServiceRequest` that has been answered. */
  forgetIfCancelled({ subscribe, namespace, groupName, serviceName }: JsonObject): void {
    if (!subscribe) this.#bases.delete(keyOf(namespace, groupName, serviceName));
  }
}
