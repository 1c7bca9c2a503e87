import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { listing } from "../model/access.js";
import type { Page } from "../model/config.js";
import type {
  ServiceMatches,
  ServiceSearch,
  ServiceSummary,
  ServiceWithHosts,
} from "../model/naming-views.js";
import { groupedName, type ServiceKey, type ServiceName } from "../model/service.js";
import type { Mailbox } from "../runtime/mailbox.js";
import { NAMING_VIEWS, type NamingViewsProtocol } from "../runtime/protocols/naming.js";
import { rangeOf } from "./config-fields.js";
import { flag, namespaceId, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { keyOf, onService, serviceClaim, serviceFields } from "./naming-fields.js";
import { type Operation, operation } from "./operation.js";
import type { Services } from "./services.js";

/* What operators and monitoring ask about many services at once. */

/** Few enough that the state thread is soon free for other work. */
const SERVICES_PER_TURN = 200;

/** A stretch at a time, so that neither the state thread nor this one is held for long. */
export async function findServices(
  { office }: Services,
  { offset, limit, ...search }: Omit<ServiceSearch, "from">,
): Promise<Page<ServiceName>> {
  const page: Page<ServiceName> = { totalCount: 0, items: [] };
  for (let from: ServiceMatches["next"] = { group: "", name: "" }; from; ) {
    const range = { offset: offset - page.totalCount, limit: limit - page.items.length };
    const found: ServiceMatches = await office
      .mailbox(NAMING_VIEWS)
      .ask("search", { ...search, ...range, from });
    page.totalCount += found.count;
    page.items.push(...found.items);
    from = found.next;
  }
  return page;
}

/** `describe` answers for as many of the first names as it has time for. */
async function inTurns<Item>(
  names: ServiceName[],
  describe: (some: ServiceName[]) => Promise<(Item | undefined)[]>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let at = 0; at < names.length; ) {
    const described = await describe(names.slice(at, at + SERVICES_PER_TURN));
    for (const item of described) if (item) items.push(item);
    at += described.length;
  }
  return items;
}

function detailsOf({ office }: Services, names: ServiceName[]): Promise<ServiceWithHosts[]> {
  return inTurns(names, (some) => office.mailbox(NAMING_VIEWS).ask("withHosts", some));
}

/** Reflects every durable write acknowledged before the call, on any node. */
export async function currentView<View>(
  { consensus, office }: Services,
  service: ServiceKey,
  ask: (views: Mailbox<NamingViewsProtocol>) => Promise<View | undefined>,
): Promise<View> {
  await consensus.readBarrier();
  const view = await ask(office.mailbox(NAMING_VIEWS));
  if (!view) throw new ServerError("not-found", `no such service: ${groupedName(service)}`);
  return view;
}

const pageField = wholeNumber(1, 2 ** 31 - 1);

const search = z.object({
  namespace: namespaceId,
  groupNameParam: unsetAs(text(256), ""),
  serviceNameParam: unsetAs(text(1024), ""),
  skipEmpty: flag,
  unhealthyOnly: flag,
  pageNo: pageField,
  pageSize: pageField,
});

export interface ServicePage<Item> extends Page<Item> {
  pageNo: number;
  pageSize: number;
}

/** Ordered by group and then name. */
function searching<Item extends ServiceName>(
  name: string,
  describe: (services: Services, names: ServiceName[]) => Promise<Item[]>,
): Operation<z.output<typeof search>, ServicePage<Item>> {
  return operation({
    name,
    input: search,
    claims: ({ namespace }) => [listing("naming", namespace)],
    async handle(input, _caller, services, { grants }) {
      await services.consensus.readBarrier();
      const { namespace, groupNameParam: group, serviceNameParam: name, pageNo, pageSize } = input;
      const having = input.unhealthyOnly ? "unhealthy" : input.skipEmpty ? "instances" : undefined;
      const wanted = { namespace, group, name, having, grants, ...rangeOf(input) } as const;
      const { totalCount, items } = await findServices(services, wanted);
      return { totalCount, pageNo, pageSize, items: await describe(services, items) };
    },
  });
}

export const searchServices = searching<ServiceSummary>("service.search", ({ office }, names) =>
  inTurns(names, (some) => office.mailbox(NAMING_VIEWS).ask("summaries", some)),
);

export const searchServiceDetails = searching("service.search-details", detailsOf);

export const listHosts = operation({
  name: "service.hosts",
  input: z.object({
    ...serviceFields,
    clusterName: z.string().optional(),
    healthyOnly: flag,
    enabledOnly: flag,
    pageNo: pageField,
    pageSize: pageField,
  }),
  claims: onService("read"),
  handle(input, _caller, services) {
    const { clusterName: cluster, healthyOnly, enabledOnly } = input;
    const query = { service: keyOf(input), cluster, healthyOnly, enabledOnly, ...rangeOf(input) };
    return currentView(services, query.service, (views) => views.ask("hostPage", query));
  },
});

/** Every service with instances, in one namespace or in all. It needs no leader: monitoring matters most in an outage. */
export const listScrapeTargets = operation({
  name: "service.scrape-targets",
  input: z.object({ namespace: unsetAs(plainName, undefined), serviceName: unsetAs(text(512), undefined) }),
  claims: () => [],
  async handle({ namespace, serviceName }, _caller, services) {
    const namespaces = namespace
      ? [namespace]
      : await services.office.mailbox(NAMING_VIEWS).ask("namespaces", undefined);
    const all = {
      group: "",
      name: "",
      exactName: serviceName,
      having: "instances",
      grants: undefined,
      offset: 0,
      limit: Infinity,
    } as const;
    const names: ServiceName[] = [];
    for (const each of namespaces)
      for (const name of (await findServices(services, { ...all, namespace: each })).items) names.push(name);
    return detailsOf(services, names);
  },
  filter: (details, allows) => details.filter((detail) => allows(serviceClaim("read", detail))),
});
