import { z } from "zod";
import { type Claim, listing } from "../model/access.js";
import type { ServiceDetail, ServiceSummary } from "../model/naming-views.js";
import { parseServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import { wildcardMatcher } from "../model/wildcard.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { rangeOf } from "./config-fields.js";
import { namespaceId, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { type Operation, operation } from "./operation.js";
import type { Services } from "./services.js";

/* What operators and monitoring ask about many services at once. */

/** Few enough that the state thread is soon free for other work. */
const SERVICES_PER_TURN = 100;

/**
 * Nacos takes a regular expression, with which a caller could stall a thread. This reads what people
 * type there: text to find anywhere, `*` or `.*` for any text, and `^` or `$` to anchor it.
 */
function searchMatcher(pattern: string): (name: string) => boolean {
  const inner = pattern
    .replace(/^\^|\$$/g, "")
    .replace(/(?:\.?\*)+/g, "*")
    .replaceAll("\\.", ".");
  return wildcardMatcher(`${pattern.startsWith("^") ? "" : "*"}${inner}${pattern.endsWith("$") ? "" : "*"}`);
}

function reading(service: ServiceName): Claim {
  const { namespace, group, name } = service;
  return { action: "read", resource: { kind: "naming", namespace, group, name } };
}

async function serviceNames(
  { office }: Services,
  namespace: string,
  skipEmpty: boolean,
): Promise<ServiceName[]> {
  return (await office.mailbox(NAMING_VIEWS).ask("serviceKeys", { namespace, skipEmpty })).map(
    parseServiceKey,
  );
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
  skipEmpty: unsetAs(z.boolean(), false),
  pageNo: pageField,
  pageSize: pageField,
});

export interface ServicePage<Item> {
  totalCount: number;
  pageNo: number;
  pageSize: number;
  items: Item[];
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
    async handle(input, _caller, services, allows) {
      await services.consensus.readBarrier();
      const groupMatches = searchMatcher(input.groupNameParam);
      const nameMatches = searchMatcher(input.serviceNameParam);
      const names = await serviceNames(services, input.namespace, input.skipEmpty);
      const found = names.filter(
        (one) => groupMatches(one.group) && nameMatches(one.name) && allows(reading(one)),
      );
      const { offset, limit } = rangeOf(input);
      const items = await describe(services, found.slice(offset, offset + limit));
      return { totalCount: found.length, pageNo: input.pageNo, pageSize: input.pageSize, items };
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
    const names = (await Promise.all(namespaces.map((each) => serviceNames(services, each, true)))).flat();
    return detailsOf(services, serviceName ? names.filter(({ name }) => name === serviceName) : names);
  },
  filter: (details, allows) => details.filter((detail) => allows(reading(detail))),
});
