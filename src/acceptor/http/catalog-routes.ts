import { quote } from "../../base/errors.js";
import type { Host, Metadata } from "../../model/instance.js";
import type { ServiceDetail, ServiceSummary } from "../../model/naming-views.js";
import { withoutPassword } from "../../operations/health-checks.js";
import { listScrapeTargets, searchServiceDetails, searchServices } from "../../operations/naming-views.js";
import { describeService } from "../../operations/service-settings.js";
import type { Call } from "./call.js";
import { HttpError } from "./failures.js";
import { clusterIn, SERVICE, serviceIn } from "./naming-parameters.js";
import { hostShapes, NO_SELECTOR, serviceShape } from "./naming-shapes.js";
import { page, pageIn, pageOf } from "./pages.js";
import type { Route } from "./route.js";

/* What consoles and monitoring read of the registry. Disabled and unhealthy instances are included. */

const SEARCH = "namespaceId groupNameParam serviceNameParam withInstances unhealthyOnly pageNo pageSize";

function searchIn(call: Call, skipEmpty: string): object {
  return {
    namespace: call.text("namespaceId"),
    groupNameParam: call.text("groupNameParam"),
    serviceNameParam: call.text("serviceNameParam"),
    skipEmpty: call.boolean(skipEmpty),
    unhealthyOnly: call.boolean("unhealthyOnly"),
    ...pageIn(call),
  };
}

function summaryShape(summary: ServiceSummary): object {
  const { name, group, clusterCount, hostCount, healthyCount, reachedProtection } = summary;
  return {
    name,
    groupName: group,
    clusterCount,
    ipCount: hostCount,
    healthyInstanceCount: healthyCount,
    triggerFlag: String(reachedProtection),
  };
}

function v1DetailShape({ name, group, metadataJson, clusters, hosts }: ServiceDetail): object {
  const hostShape = ({ ip, port, weight, healthy, enabled, metadataJson }: Host): object => ({
    ip,
    port,
    weight,
    valid: healthy,
    enabled,
    metadata: JSON.parse(metadataJson),
  });
  const entries = clusters.map(({ name }) => [
    name,
    { hosts: hosts.filter((host) => host.cluster === name).map(hostShape) },
  ]);
  return {
    serviceName: name,
    groupName: group,
    metadata: JSON.parse(metadataJson),
    clusterMap: Object.fromEntries(entries),
  };
}

async function hostsOfCluster(call: Call): Promise<[ServiceDetail, Host[]]> {
  const service = await call.run(describeService, serviceIn(call));
  const cluster = clusterIn(call);
  if (cluster && !service.clusters.some(({ name }) => name === cluster)) {
    throw new HttpError([404, "notFound"], `the service has no cluster ${quote(cluster)}`);
  }
  const healthyOnly = call.boolean("healthyOnly");
  const enabledOnly = call.boolean("enabledOnly");
  const wanted = (host: Host): boolean =>
    (!cluster || host.cluster === cluster) &&
    (host.healthy || !healthyOnly) &&
    (host.enabled || !enabledOnly);
  return [service, service.hosts.filter(wanted)];
}

/** Prometheus drops a whole reply that has one invalid label name. */
function labelName(key: string): string {
  return key.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");
}

function scrapeTarget(service: ServiceDetail, { ip, port, cluster, metadataJson }: Host): object {
  // Labels that start with "__" steer the scrape, which is not for a provider to do.
  const labels = Object.entries(JSON.parse(metadataJson) as Metadata)
    .map(([key, value]) => [labelName(key), value] as const)
    .filter(([name]) => !name.startsWith("__"));
  return {
    targets: [`${ip.includes(":") && !ip.startsWith("[") ? `[${ip}]` : ip}:${port}`],
    labels: {
      ...Object.fromEntries(labels),
      __meta_clusterName: cluster,
      __meta_namespaceId: service.namespace,
      __meta_groupName: service.group,
      __meta_serviceName: service.name,
    },
  };
}

export const CATALOG_ROUTES: Route[] = [
  {
    at: ["GET /v1/ns/catalog/services"],
    summary: "Search services",
    takes: `${SEARCH} hasIpCount`,
    async serve(call) {
      const search = searchIn(call, "hasIpCount");
      if (call.boolean("withInstances"))
        return (await call.run(searchServiceDetails, search)).items.map(v1DetailShape);
      const { totalCount, items } = await call.run(searchServices, search);
      return { count: totalCount, serviceList: items.map(summaryShape) };
    },
  },
  {
    at: ["GET /v3/admin/ns/service/list"],
    summary: "Search services",
    takes: `${SEARCH} ignoreEmptyService`,
    async serve(call) {
      const search = searchIn(call, "ignoreEmptyService");
      return call.boolean("withInstances")
        ? page(await call.run(searchServiceDetails, search), (service) => serviceShape(service, 3, true))
        : page(await call.run(searchServices, search), summaryShape);
    },
  },
  {
    at: ["GET /v1/ns/catalog/service"],
    summary: "Describe a service and its clusters",
    takes: SERVICE,
    async serve(call) {
      const { name, group, protectThreshold, metadataJson, clusters } = await call.run(
        describeService,
        serviceIn(call),
      );
      return {
        service: {
          name,
          groupName: group,
          protectThreshold,
          selector: NO_SELECTOR,
          metadata: JSON.parse(metadataJson),
        },
        clusters: clusters.map((cluster) => ({
          serviceName: `${group}@@${name}`,
          name: cluster.name,
          healthChecker: withoutPassword(cluster.checker),
          defaultPort: cluster.checkPort,
          defaultCheckPort: cluster.checkPort,
          useIPPort4Check: cluster.useInstancePort,
          metadata: JSON.parse(cluster.metadataJson),
        })),
      };
    },
  },
  {
    at: ["GET /v1/ns/catalog/instances", "GET /v2/ns/catalog/instances"],
    summary: "List a page of a service's instances, reflecting every acknowledged write",
    takes: `${SERVICE} clusterName healthyOnly enabledOnly pageNo pageSize`,
    async serve(call) {
      const [service, hosts] = await hostsOfCluster(call);
      const shapes = hostShapes(service, pageOf(hosts, pageIn(call)).items);
      return { count: hosts.length, [call.version === 1 ? "list" : "instances"]: shapes };
    },
  },
  {
    at: ["GET /v3/admin/ns/instance/list"],
    summary: "List a service's instances, reflecting every acknowledged write",
    takes: `${SERVICE} clusterName healthyOnly enabledOnly`,
    serve: async (call) => hostShapes(...(await hostsOfCluster(call))),
  },
  {
    at: [
      "GET /prometheus",
      "GET /prometheus/namespaceId/{namespaceId}",
      "GET /prometheus/namespaceId/{namespaceId}/service/{service}",
    ],
    summary: "List instances for Prometheus's HTTP service discovery",
    async serve(call) {
      const services = await call.run(listScrapeTargets, {
        namespace: call.text("namespaceId"),
        serviceName: call.text("service"),
      });
      return services.flatMap((service) => service.hosts.map((host) => scrapeTarget(service, host)));
    },
  },
];
