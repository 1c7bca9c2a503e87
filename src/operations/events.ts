import { z } from "zod";
import { INSPECT } from "../model/access.js";
import { claimToSee } from "../model/event-matching.js";
import { isInferred } from "../model/event-shelves.js";
import { instanceText } from "../model/event-words.js";
import {
  EVENT_TYPES,
  EVENTS_PER_PAGE,
  type EventPage,
  type EventQuery,
  type HistoryEvent,
  type InstanceStory,
} from "../model/events.js";
import type { Host } from "../model/instance.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { openHistory, type PageReader } from "./event-pages.js";
import { text, wholeNumber } from "./fields.js";
import { addressFields, keyOf, onService, serviceFields, serviceOf } from "./naming-fields.js";
import { operation } from "./operation.js";

const name = text(512).optional();
const time = wholeNumber(0, Number.MAX_SAFE_INTEGER).optional();

export const listEvents = operation({
  name: "events.list",
  input: z.object({
    namespace: name,
    group: name,
    service: name,
    dataId: name,
    ip: name,
    port: wholeNumber(0, 65_535).optional(),
    clientId: name,
    user: name,
    types: z.array(z.enum(EVENT_TYPES, `must be among ${EVENT_TYPES.join(", ")}`)).optional(),
    sinceMs: time,
    untilMs: time,
    limit: wholeNumber(1, EVENTS_PER_PAGE.most).optional(),
    cursor: text(200)
      .regex(/^\d{14}(-|$)/, "must be the `next` of an earlier page")
      .optional(),
  }),
  claims: ({ types }) => (types?.includes("audit") ? [INSPECT] : []),
  whileUnready: true,
  handle: async (query, _caller, services, allows): Promise<EventPage> =>
    (await openHistory(services))(query, allows.grants),
  filter: (page, allows) => ({ ...page, events: page.events.filter((event) => allows(claimToSee(event))) }),
});

type Removal = Extract<HistoryEvent, { type: "deregister" }>;

const STORY_EVENTS = 20;
/** A page is short when a node has searched for as long as it may. */
const MOST_PAGES = 5;

async function latest(read: PageReader, query: EventQuery): Promise<EventPage> {
  let page = await read(query);
  for (let pages = 1; page.next && page.events.length === 0 && pages < MOST_PAGES; pages++)
    page = await read({ ...query, cursor: page.next });
  return page;
}

function stateOf(hosts: Host[]): InstanceStory["state"] {
  if (hosts.length === 0) return "gone";
  if (hosts.some(({ enabled, healthy }) => enabled && healthy)) return "serving";
  return hosts.some(({ enabled }) => enabled) ? "unhealthy" : "disabled";
}

const dated = ({ atMs, summary }: HistoryEvent): string => `${new Date(atMs).toISOString()}: ${summary}`;

/** What the node that owned an instance went through before the instance was found to be gone. */
async function fateOfOwner(read: PageReader, owner: string, range: EventQuery): Promise<string[]> {
  const { events } = await latest(read, { types: ["node"], ...range });
  const tells = (event: HistoryEvent): boolean =>
    event.type === "node" && (event.peer ? event.peer === owner : event.nodes.includes(owner));
  const told = events.filter(tells).slice(0, 3).reverse();
  return told.map((event) =>
    dated({ ...event, summary: event.summary.replace("The node", `Node ${event.nodes[0]}`) }),
  );
}

async function whyRemoved(
  read: PageReader,
  removal: Removal,
  addressOf: (node: string) => string,
): Promise<string[]> {
  const { kind, reason, clientId, owner, registeredAtMs: sinceMs, atMs: untilMs } = removal;
  if (removal.ownerVanished)
    return [dated(removal), ...(await fateOfOwner(read, addressOf(owner), { sinceMs, untilMs }))];
  if (kind !== "connection" || (reason !== "silent" && reason !== "grace-ended")) return [dated(removal)];
  const closes = await latest(read, { types: ["disconnect"], clientId, limit: 1 });
  return [removal, ...closes.events].map(dated);
}

async function whyGone(
  read: PageReader,
  { events, next }: EventPage,
  addressOf: (node: string) => string,
): Promise<string[]> {
  const last = events.find(({ type }) => type !== "health");
  if (!last && next)
    return [
      "The search ran out of time before it found a registration or removal of it. `muster events --instance` searches on.",
    ];
  if (!last)
    return [
      "The history has no registration or removal of it: it never registered under this name, or longer ago than events are kept.",
    ];
  if (last.type !== "deregister") {
    const fate = await fateOfOwner(read, last.nodes[0] as string, { sinceMs: last.atMs });
    const lost =
      "No removal was recorded after that, so the node that owned it went down with it, or the record was lost.";
    return [dated(last), lost, ...fate];
  }
  const isOwnersWord = (event: HistoryEvent): event is Removal =>
    event.type === "deregister" &&
    !isInferred(event) &&
    event.clientId === last.clientId &&
    event.registeredAtMs === last.registeredAtMs;
  return whyRemoved(read, events.find(isOwnersWord) ?? last, addressOf);
}

export const explainInstance = operation({
  name: "events.why",
  input: z.object({ ...serviceFields, ip: addressFields.ip, port: wholeNumber(0, 65_535) }),
  claims: onService("read"),
  async handle(input, _caller, services): Promise<InstanceStory> {
    const { ip, port } = input;
    const service = serviceOf(input);
    const endpoint = { service: keyOf(input), ip, port };
    const state = stateOf(await services.office.mailbox(NAMING_VIEWS).ask("hostsAt", endpoint));
    const read = await openHistory(services);
    const page = await latest(read, {
      namespace: service.namespace,
      group: service.group,
      service: service.name,
      ip,
      port,
      types: ["register", "deregister", "health"],
      limit: STORY_EVENTS,
    });
    const { events, unanswered } = page;
    const addressOf = (node: string): string =>
      services.consensus.view?.members.find(({ id }) => id === node)?.address ?? node;
    const lastOf = (type: string): string[] =>
      events
        .filter((event) => event.type === type)
        .slice(0, 1)
        .map(dated);
    const reasons = {
      serving: () => ["is listed and healthy.", ...lastOf("deregister")],
      unhealthy: () => ["is listed, but unhealthy.", ...lastOf("health")],
      disabled: () => [
        "is registered but disabled, by its provider or an operator, so subscribers do not get it.",
      ],
      gone: async () => ["is not listed.", ...(await whyGone(read, page, addressOf))],
    };
    const verdict = `${instanceText({ ip, port, service })} ${(await reasons[state]()).join("\n")}`;
    return { state, verdict, events, unanswered };
  },
});
