import type { Host } from "../../model/instance.js";
import type { ServiceDetail } from "../../model/naming-views.js";
import { type ServiceName, serviceKey } from "../../model/service.js";
import type { ClusterSettings } from "../../model/service-settings.js";
import { withoutPassword } from "../../operations/health-checks.js";
import { hostEncoder } from "../../wire/hosts.js";
import type { JsonObject } from "../../wire/json-body.js";
import type { ApiVersion } from "./route.js";

export const NO_SELECTOR = { type: "none", contextType: "NONE" };

/** Through the encoder of host lists, so that a host looks the same wherever it is shown. */
export function hostShaper(service: ServiceName): (host: Host) => JsonObject {
  const encode = hostEncoder(serviceKey(service));
  return (host) => JSON.parse(encode(host));
}

function clusterShape(cluster: ClusterSettings): object {
  return { healthChecker: withoutPassword(cluster.checker), metadata: JSON.parse(cluster.metadataJson) };
}

export function serviceShape(
  service: ServiceDetail,
  version: ApiVersion,
  hostsIn?: (cluster: string) => unknown,
): object {
  const { namespace, group: groupName, name, protectThreshold, ephemeral, clusters } = service;
  const shared = {
    groupName,
    protectThreshold,
    metadata: JSON.parse(service.metadataJson),
    selector: NO_SELECTOR,
  };
  if (version === 1) {
    const shapes = clusters.map((cluster) => ({ name: cluster.name, ...clusterShape(cluster) }));
    return { namespaceId: namespace, name, ...shared, clusters: shapes };
  }
  const entries = clusters.map((cluster) => [
    cluster.name,
    {
      clusterName: cluster.name,
      ...clusterShape(cluster),
      healthyCheckPort: cluster.checkPort,
      useInstancePortForCheck: cluster.useInstancePort,
      hosts: hostsIn?.(cluster.name) ?? null,
    },
  ]);
  const clusterMap = Object.fromEntries(entries);
  return {
    [version === 2 ? "namespace" : "namespaceId"]: namespace,
    serviceName: name,
    ...shared,
    clusterMap,
    ephemeral,
  };
}
