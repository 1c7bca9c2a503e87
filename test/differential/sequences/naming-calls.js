import { grpc, http } from "./steps.js";

const PREFIXES = { 1: "/v1/ns", 2: "/v2/ns", 3: "/v3/admin/ns" };
export const PAGE = { pageNo: 1, pageSize: 20 };

/** Nothing beats for an instance registered over HTTP, and it must outlast the slowest run. */
const LONG_LIVED = { "preserved.heart.beat.timeout": "600000", "preserved.ip.delete.timeout": "600000" };

/** An instance, in the form of gRPC. Any address that a server may probe is on loopback. */
export function host(port, fields) {
  return {
    ip: "127.0.0.2",
    port,
    clusterName: "DEFAULT",
    weight: 1,
    healthy: true,
    enabled: true,
    metadata: {},
    ...fields,
  };
}

/** The calls about one service, as one version of the HTTP API spells them. */
export function namingCalls(version, { namespace = "$NS", groupName, serviceName, ephemeral = true }) {
  const prefix = PREFIXES[version];
  const service = { namespaceId: namespace, groupName, serviceName };
  const grouped = `${groupName}@@${serviceName}`;
  const address = ({ ip, port, clusterName }) => ({ ...service, ip, port, clusterName });
  const call = (method, path, parameters, rest) => http(`${method} ${prefix}${path}`, parameters, rest);
  const only = (versions, ...steps) => (versions.includes(version) ? steps : []);
  const request = (on, type, fields) => grpc(on, type, { namespace, groupName, serviceName, ...fields });
  const batch = (method) => (hosts, metadata) =>
    call(method, "/instance/metadata/batch", {
      ...service,
      metadata,
      instances: hosts?.map(({ ip, port, clusterName }) => ({ ip, port, clusterName })),
      consistencyType: ephemeral ? "ephemeral" : "persist",
    });

  return {
    register: (instance, door = prefix) =>
      http(`POST ${door}/instance`, {
        ...service,
        ...instance,
        metadata: { ...instance.metadata, ...(ephemeral && LONG_LIVED) },
        ephemeral,
      }),
    deregister: (instance, door = prefix) =>
      http(`DELETE ${door}/instance`, { ...address(instance), ephemeral }),
    update: (instance, fields) => call("PUT", "/instance", { ...address(instance), ephemeral, ...fields }),
    patch(instance, fields) {
      if (version === 3)
        return call("PUT", "/instance/partial", { ...address(instance), ephemeral, ...fields });
      const { ip, port, clusterName: cluster } = instance;
      const place =
        version === 1
          ? address(instance)
          : { namespaceId: namespace, serviceName: grouped, ip, port, cluster };
      return call("PATCH", "/instance", { ...place, ...fields });
    },
    addMetadata: batch("PUT"),
    removeMetadata: batch("DELETE"),
    beat(instance, isFull) {
      if (version === 3) return http("POST /v3/client/ns/instance?heartBeat=true", address(instance));
      const { ip, port, clusterName: cluster, weight, metadata } = instance;
      const beat = isFull
        ? { serviceName: grouped, ip, port, cluster, weight, metadata: { ...metadata, ...LONG_LIVED } }
        : undefined;
      return call("PUT", "/instance/beat", { ...address(instance), serviceName: grouped, beat });
    },
    setHealth: (instance, healthy, path = "/health/instance") =>
      call("PUT", path, { ...address(instance), healthy }),
    create: (settings) =>
      call("POST", "/service", { ...service, ...settings, ephemeral: version > 1 ? ephemeral : undefined }),
    configure: (settings) => call("PUT", "/service", { ...service, ...settings }),
    remove: () => call("DELETE", "/service", service),
    setCluster: (clusterName, healthChecker, metadata) =>
      http(`PUT ${PREFIXES[version === 3 ? 3 : 1]}/cluster`, {
        ...service,
        clusterName,
        checkPort: 81,
        useInstancePort4Check: false,
        healthChecker,
        metadata,
      }),

    describe: () => call("GET", "/service", service),
    find: (instance) => call("GET", "/instance", address(instance)),
    list: (cluster, healthyOnly, others) =>
      http(`GET ${version === 3 ? "/v3/client/ns" : prefix}/instance/list`, {
        ...service,
        [version === 1 ? "clusters" : "clusterName"]: cluster,
        healthyOnly,
        ...others,
      }),

    /** The reads of consoles and monitoring. */
    views: ({ ip, port, clusterName }) => [
      ...only(
        [1, 2],
        call("GET", "/service/list", { namespaceId: namespace, groupName, ...PAGE }),
        call("GET", "/catalog/instances", {
          ...service,
          serviceName: grouped,
          clusterName: version === 1 ? clusterName : undefined,
          ...PAGE,
        }),
      ),
      ...only(
        [1],
        call("GET", "/catalog/service", service),
        call("GET", "/catalog/services", {
          namespaceId: namespace,
          withInstances: false,
          hasIpCount: true,
          ...PAGE,
        }),
        call("GET", "/catalog/services", {
          namespaceId: namespace,
          serviceNameParam: serviceName.slice(1),
          groupNameParam: groupName,
          ...PAGE,
        }),
        call("GET", "/catalog/services", { namespaceId: namespace, withInstances: true, ...PAGE }),
        http("GET /prometheus/namespaceId/{namespaceId}", { namespaceId: namespace }),
        http("GET /prometheus/namespaceId/{namespaceId}/service/{service}", {
          namespaceId: namespace,
          service: serviceName,
        }),
      ),
      ...only(
        [3],
        call("GET", "/instance/list", { ...service, clusterName, healthyOnly: false }),
        call("GET", "/service/list", { namespaceId: namespace, ignoreEmptyService: true, ...PAGE }),
        call("GET", "/service/list", {
          namespaceId: namespace,
          serviceNameParam: serviceName.slice(1),
          groupNameParam: groupName,
          ...PAGE,
        }),
        call("GET", "/service/list", { namespaceId: namespace, withInstances: true, ...PAGE }),
      ),
      ...only([1, 3], call("GET", "/service/subscribers", { ...service, ...PAGE })),
      ...only(
        [2, 3],
        call("GET", "/client/service/publisher/list", { ...service, ephemeral }),
        call("GET", "/client/service/publisher/list", { ...service, ephemeral, ip, port }),
        call("GET", "/client/service/subscriber/list", { ...service, ephemeral }),
      ),
    ],
    clientViews: (clientId) =>
      only(
        [2, 3],
        call("GET", "/client", { clientId }),
        call("GET", "/client/publish/list", { clientId }, { keep: "own" }),
        call("GET", "/client/subscribe/list", { clientId }, { keep: "own" }),
        call("GET", "/client/list", {}, { keep: "own" }),
      ),

    provide: (on, instance, type = "registerInstance") =>
      request(on, ephemeral ? "InstanceRequest" : "PersistentInstanceRequest", {
        type,
        instance: { ...instance, ephemeral },
      }),
    provideAll: (on, instances) =>
      request(on, "BatchInstanceRequest", { type: "batchRegisterInstance", instances }),
    query: (on, cluster = "", healthyOnly = false) =>
      request(on, "ServiceQueryRequest", { cluster, healthyOnly }),
    subscribe: (on, clusters = "", subscribe = true) =>
      request(on, "SubscribeServiceRequest", { clusters, subscribe }),
    names: (on) => request(on, "ServiceListRequest", { serviceName: "", ...PAGE }),
  };
}
