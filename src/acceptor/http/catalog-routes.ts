import { quote } from "../../base/errors.js";
import type { Host, Metadata } from "../../model/instance.js";
import type { HostPage, ServiceSummary, ServiceWithHosts } from "../../model/naming-views.js";
import type { ServiceName } from "../../model/service.js";
import { withoutPassword } from "../../operations/health-checks.js";
import {
  listHosts,
  listScrapeTargets,
  searchServiceDetails,
  searchServices,
} from "../../operations/naming-views.js";
import { describeService } from "../../operations/service-settings.js";
import type { Call } from "./call.js";
import { HttpError } from "./failures.js";
import { sendLongList } from "./long-replies.js";
import { clusterIn, SERVICE, serviceIn } from "./naming-parameters.js";
import { hostShaper, NO_SELECTOR, serviceShape } from "./naming-shapes.js";
import { type Page, type PageRequest, page, pageIn } from "./pages.js";
import type { Route } from "./route.js";

/* What consoles and monitoring read of the registry. Disabled and unhealthy instances are included. */

const SEARCH = "namespaceId groupNameParam serviceNameParam withInstances unhealthyOnly pageNo pageSize";
const ONE_PAGE = { pageNo: 1, pageSize: 2 ** 31 - 1 };
/** Encoded, beside its metadata. */
const HOST_BYTES = 300;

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

function v1DetailShape({ name, group, metadataJson, clusters, hosts }: ServiceWithHosts): object {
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

function v3DetailShape(service: ServiceWithHosts): object {
  const shape = hostShaper(service);
  return serviceShape(service, 3, (name) =>
    service.hosts.filter(({ cluster }) => cluster === name).map(shape),
  );
}

const bytesOfHost = ({ metadataJson }: Host): number => HOST_BYTES + metadataJson.length;
const bytesOfHosts = ({ hosts }: ServiceWithHosts): number =>
  hosts.reduce((sum, host) => sum + bytesOfHost(host), 0);

function sendPage<Item>(
  call: Call,
  found: Page<Item>,
  shape: (item: Item) => unknown,
  bytesOf?: (item: Item) => number,
): Promise<void> {
  const around = (pageItems: unknown): object => ({ ...page({ ...found, items: [] }, shape), pageItems });
  return sendLongList(call, { items: found.items, shape, bytesOf, around });
}

async function sendHosts(
  call: Call,
  range: PageRequest,
  around: (list: unknown, found: HostPage) => unknown,
): Promise<void> {
  const clusterName = clusterIn(call);
  const found = await call.run(listHosts, {
    ...serviceIn(call),
    clusterName,
    healthyOnly: call.boolean("healthyOnly"),
    enabledOnly: call.boolean("enabledOnly"),
    ...range,
  });
  if (clusterName && !found.service.clusters.some(({ name }) => name === clusterName)) {
    throw new HttpError([404, "notFound"], `the service has no cluster ${quote(clusterName)}`);
  }
  await sendLongList(call, {
    items: found.hosts.items,
    shape: hostShaper(found.service),
    bytesOf: bytesOfHost,
    around: (list) => around(list, found),
  });
}

/** Prometheus drops a whole reply that has one invalid label name. */
function labelName(key: string): string {
  return key.replace(/\W/g, "_").replace(/^(?=\d|$)/, "_");
}

function* hostsIn(services: ServiceWithHosts[]): Generator<[ServiceName, Host]> {
  for (const service of services) for (const host of service.hosts) yield [service, host];
}

function scrapeTarget(service: ServiceName, { ip, port, cluster, metadataJson }: Host): object {
  const labels: Metadata = {};
  for (const [key, value] of Object.entries(JSON.parse(metadataJson) as Metadata)) {
    const name = labelName(key);
    // Labels that start with "__" steer the scrape, which is not for a provider to do.
    if (!name.startsWith("__")) labels[name] = value;
  }
  labels.__meta_clusterName = cluster;
  labels.__meta_namespaceId = service.namespace;
  labels.__meta_groupName = service.group;
  labels.__meta_serviceName = service.name;
  return { targets: [`${ip.includes(":") && !ip.startsWith("[") ? `[${ip}]` : ip}:${port}`], labels };
}

export const CATALOG_ROUTES: Route[] = [
  {
    at: ["GET /v1/ns/catalog/services"],
    summary: "Search services",
    takes: `${SEARCH} hasIpCount`,
    async serve(call) {
      const search = searchIn(call, "hasIpCount");
      if (call.boolean("withInstances")) {
        const { items } = await call.run(searchServiceDetails, search);
        return sendLongList(call, { items, shape: v1DetailShape, bytesOf: bytesOfHosts });
      }
      const { totalCount: count, items } = await call.run(searchServices, search);
      return sendLongList(call, {
        items,
        shape: summaryShape,
        around: (serviceList) => ({ count, serviceList }),
      });
    },
  },
  {
    at: ["GET /v3/admin/ns/service/list"],
    summary: "Search services",
    takes: `${SEARCH} ignoreEmptyService`,
    async serve(call) {
      const search = searchIn(call, "ignoreEmptyService");
      return call.boolean("withInstances")
        ? sendPage(call, await call.run(searchServiceDetails, search), v3DetailShape, bytesOfHosts)
        : sendPage(call, await call.run(searchServices, search), summaryShape);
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
    serve: (call) =>
      sendHosts(call, pageIn(call), (list, { hosts }) => ({
        count: hosts.totalCount,
        [call.version === 1 ? "list" : "instances"]: list,
      })),
  },
  {
    at: ["GET /v3/admin/ns/instance/list"],
    summary: "List a service's instances, reflecting every acknowledged write",
    takes: `${SERVICE} clusterName healthyOnly enabledOnly`,
    serve: (call) => sendHosts(call, ONE_PAGE, (list) => list),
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
      return sendLongList(call, {
        items: hostsIn(services),
        shape: ([service, host]) => scrapeTarget(service, host),
        bytesOf: ([, host]) => bytesOfHost(host),
      });
    },
  },
];
