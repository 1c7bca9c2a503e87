import type { NamespaceSummary } from "../client/admin/namespaces.js";
import { canonicalNamespace, type NamespaceLabel } from "../model/namespace.js";
import type { Site } from "./site.js";

export interface SiteNamespace extends NamespaceLabel {
  id: string;
}

export async function namespacesOf(site: Site): Promise<SiteNamespace[]> {
  const listed = await site.call<NamespaceSummary[]>(
    site.hasV3 ? "GET /v3/admin/core/namespace/list" : "GET /v1/console/namespaces",
  );
  return listed.map(({ namespace, namespaceShowName, namespaceDesc }) => ({
    id: canonicalNamespace(namespace),
    name: namespaceShowName,
    description: namespaceDesc ?? "",
  }));
}

export async function createNamespace(site: Site, { id, name, description }: SiteNamespace): Promise<void> {
  const label = { namespaceName: name, namespaceDesc: description };
  if (site.hasV3) await site.call("POST /v3/admin/core/namespace", { namespaceId: id, ...label });
  else await site.call("POST /v1/console/namespaces", { customNamespaceId: id, ...label });
}
