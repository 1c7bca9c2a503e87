import { z } from "zod";
import { listing } from "../model/access.js";
import type { Page } from "../model/config.js";
import type { ServiceDetail, ServiceMatches, ServiceSearch, ServiceSummary } from "../model/naming-views.js";
import { type ServiceName, serviceKey } from "../model/service.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { rangeOf } from "./config-fields.js";
import { flag, namespaceId, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { serviceClaim } from "./naming-fields.js";
import { type Operation, operation } from "./operation.js";
import type { Services } from "./services.js";

/* What operators and monitoring ask about many services at once. */

/** Few enough that the state thread is soon free for other work. */
const SERVICES_PER_TURN = 100;

/** A stretch at a time, so that neither the state thread nor this one is held for long. */
async function findServices(
  { office }: Services,
  { offset, limit, ...search }: Omit<ServiceSearch, "from">,
): Promise<Page<ServiceName>> {
  const page: Page<ServiceName> = { totalCount: 0, items: [] };
  for (let from: number | undefined = 0; from !== undefined; ) {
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

async function inTurns<Item>(
  names: ServiceName[],
  describe: (some: ServiceName[]) => Promise<Item[]>,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let at = 0; at < names.length; at += SERVICES_PER_TURN) {
    items.push(...(await describe(names.slice(at, at + SERVICES_PER_TURN))));
  }
  return items;
}

function detailsOf({ office }: Services, names: ServiceName[]): Promise<ServiceDetail[]> {
  const views = office.mailbox(NAMING_VIEWS);
  return inTurns(names, async (some) => {
    const details = await Promise.all(some.map((name) => views.ask("detail", serviceKey(name))));
    return details.filter((detail) => detail !== undefined);
  });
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
      having: "instances",
      grants: undefined,
      offset: 0,
      limit: Infinity,
    } as const;
    const pages = await Promise.all(
      namespaces.map((each) => findServices(services, { ...all, namespace: each })),
    );
    const names = pages.flatMap(({ items }) => items);
    return detailsOf(services, serviceName ? names.filter(({ name }) => name === serviceName) : names);
  },
  filter: (details, allows) => details.filter((detail) => allows(serviceClaim("read", detail))),
});
