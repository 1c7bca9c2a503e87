import { z } from "zod";
import { INSPECT, listing, type ResourceKind } from "../model/access.js";
import { configKey, type Page } from "../model/config.js";
import {
  byIp,
  type ConfigAudience,
  compareText,
  HOST_STATES,
  type Identity,
  type NamespaceOverview,
  type NodeFigures,
  type ServiceOverview,
} from "../model/console-views.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import type { Principal } from "./access-directory.js";
import { CONFIG_LISTENERS } from "./config-catalog.js";
import { nameFields, onConfig, pageFields, rangeOf } from "./config-fields.js";
import { currentConfigs, describeAll } from "./config-state.js";
import { nothing, text, unsetAs } from "./fields.js";
import { withoutPassword } from "./health-checks.js";
import { metricsByThread } from "./monitoring.js";
import { keyOf, onService, serviceFields } from "./naming-fields.js";
import { currentView } from "./naming-views.js";
import { gather, type NodeQuestion } from "./node-questions.js";
import { operation } from "./operation.js";

/* Each of these fills one view of the web console, which asks again every few seconds. */

function pageFrom<Item>(all: Item[], request: { pageNo: number; pageSize: number }): Page<Item> {
  const { offset, limit } = rangeOf(request);
  return { totalCount: all.length, items: all.slice(offset, offset + limit) };
}

export const identifyCaller = operation({
  name: "user.identify",
  input: nothing,
  claims: () => [],
  alwaysGuarded: true,
  whileUnready: true,
  handle: (_input, { principal }, _services, { grants }): Identity => ({
    username: (principal as Principal).name,
    grants: grants?.map(({ resource, action }) => ({ resource, action })) ?? null,
  }),
});

/** Also those that nobody created and that hold only services. */
export const surveyNamespaces = operation({
  name: "namespace.survey",
  input: nothing,
  claims: () => [],
  async handle(_input, _caller, services): Promise<NamespaceOverview[]> {
    const known = await (await currentConfigs(services)).ask("namespaces", undefined);
    const counts = new Map(await services.office.mailbox(NAMING_VIEWS).ask("serviceCounts", undefined));
    const ids = new Set(known.map(({ id }) => id));
    const others = [...counts.keys()]
      .filter((id) => !ids.has(id))
      .map((id) => ({ id, name: id, description: "", configCount: 0, declared: false }));
    return [...known, ...others].map((one) => ({ ...one, serviceCount: counts.get(one.id) ?? 0 }));
  },
  filter: (all, allows) =>
    all
      .filter(({ id }) => allows(listing("config", id)) || allows(listing("naming", id)))
      .map((one) => {
        const readsAll = (kind: ResourceKind): boolean =>
          allows({ ...listing(kind, one.id), action: "read" });
        return {
          ...one,
          configCount: readsAll("config") ? one.configCount : null,
          serviceCount: readsAll("naming") ? one.serviceCount : null,
        };
      }),
});

export const surveyService = operation({
  name: "service.survey",
  input: z.object({
    ...serviceFields,
    ...pageFields,
    search: unsetAs(text(1024), ""),
    clusterName: unsetAs(text(64), undefined),
    state: unsetAs(z.enum(HOST_STATES, `must be one of ${HOST_STATES.join(", ")}`), undefined),
  }),
  claims: onService("read"),
  async handle(input, _caller, services): Promise<ServiceOverview> {
    const { search, clusterName: cluster, state } = input;
    const query = { service: keyOf(input), search, cluster, state, ...rangeOf(input) };
    const overview = await currentView(services, query.service, (views) => views.ask("overview", query));
    const clusters = overview.clusters.map((one) => ({ ...one, checker: withoutPassword(one.checker) }));
    return { ...overview, clusters };
  },
});

export const surveyAudience = operation({
  name: "config.audience",
  input: z.object({ ...nameFields, ...pageFields }),
  claims: onConfig("read"),
  async handle(input, _caller, services): Promise<ConfigAudience> {
    const key = configKey(input);
    const configs = await currentConfigs(services);
    const mainMd5 = (await describeAll(configs, [key], false))[0]?.md5 ?? "";
    const grayMd5s = (await configs.ask("grays", { key, contentOf: undefined })).map(({ md5 }) => md5);
    const listeners = (await gather(services, CONFIG_LISTENERS, { key })).map(
      ({ ip, connectionId, md5 }) => ({ ip, connectionId, md5 }),
    );
    const byMd5 = new Map<string, number>();
    for (const { md5 } of listeners) byMd5.set(md5, (byMd5.get(md5) ?? 0) + 1);
    const holdsMain = ({ md5 }: { md5: string }): number => Number(md5 === mainMd5);
    listeners.sort(
      (a, b) =>
        holdsMain(a) - holdsMain(b) || byIp(a, b) || compareText(a.connectionId ?? "", b.connectionId ?? ""),
    );
    return { mainMd5, grayMd5s, byMd5: [...byMd5], listeners: pageFrom(listeners, input) };
  },
});

export const FIGURES: NodeQuestion<null, NodeFigures[]> = {
  name: "figures",
  async answer(_nothing, services) {
    const { consensus, clock } = services;
    const families = (await metricsByThread(services)).flat();
    const total = (...names: string[]): number =>
      families
        .filter(({ name }) => names.includes(name))
        .flatMap(({ values }) => values)
        .reduce((sum, { value }) => sum + value, 0);
    if (!consensus.view) return [];
    return [
      {
        id: consensus.view.nodeId,
        atMs: clock.monotonicMs(),
        connections: total("muster_connections"),
        services: total("muster_services"),
        instances: total("muster_instances"),
        configs: total("muster_configs"),
        memoryBytes: total("process_resident_memory_bytes"),
        cpuSeconds: total("process_cpu_seconds_total"),
        requests: total("muster_requests_total"),
        pushes: total("muster_pushes_total", "muster_config_notices_total"),
      },
    ];
  },
};

/** Of every member that answers. */
export const readFigures = operation({
  name: "cluster.figures",
  input: nothing,
  claims: () => [INSPECT],
  whileUnready: true,
  handle: (_input, _caller, services) => gather(services, FIGURES, null),
});
