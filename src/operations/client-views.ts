import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { INSPECT } from "../model/access.js";
import type { ClientKind } from "../model/client.js";
import type {
  NamingTotals,
  Registration,
  Stretch,
  Subscriber,
  SubscriberFilter,
} from "../model/naming-views.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { flag, nothing, text } from "./fields.js";
import { keyOf, onService, serviceFields } from "./naming-fields.js";
import { askAcceptors, gather, type NodeQuestion } from "./node-questions.js";
import { operation } from "./operation.js";

/* Who publishes and who subscribes. A subscription is known only to the node that serves it, so all are asked. */

const SUBSCRIBERS: NodeQuestion<SubscriberFilter, Subscriber[]> = {
  name: "subscribers",
  data: z.union([z.object({ service: z.string() }), z.object({ clientId: z.string(), brief: z.boolean() })]),
  answer: async (filter, services) =>
    (await askAcceptors(services, (acceptor) => acceptor.ask("subscribers", filter))).flat(),
};

const CLIENT_IDS: NodeQuestion<null, string[]> = {
  name: "client-ids",
  answer: async (_nothing, services) =>
    (await askAcceptors(services, (acceptor) => acceptor.ask("clientIds", undefined))).flat(),
};

async function* partsOf<Part>(ask: (from: number) => Promise<Stretch<Part>>): AsyncGenerator<Part> {
  for (let from: number | undefined = 0; from !== undefined; ) {
    const stretch: Stretch<Part> = await ask(from);
    yield stretch.part;
    from = stretch.next;
  }
}

export const CLIENT_QUESTIONS: NodeQuestion[] = [SUBSCRIBERS, CLIENT_IDS];

/** In the order of their ids, so that pages do not overlap. */
export const listSubscribers = operation({
  name: "service.subscribers",
  input: z.object(serviceFields),
  claims: onService("read"),
  handle: async (input, _caller, services) =>
    (await gather(services, SUBSCRIBERS, { service: keyOf(input) })).sort((a, b) =>
      a.clientId < b.clientId ? -1 : 1,
    ),
});

export const listPublishers = operation({
  name: "service.publishers",
  input: z.object(serviceFields),
  claims: onService("read"),
  handle: (input, _caller, { office }) => office.mailbox(NAMING_VIEWS).ask("publishers", keyOf(input)),
});

export const listClientIds = operation({
  name: "client.list",
  input: nothing,
  claims: () => [INSPECT],
  async handle(_input, _caller, services) {
    const views = services.office.mailbox(NAMING_VIEWS);
    const ids = new Set<string>();
    for await (const part of partsOf((from) => views.ask("clientIds", from)))
      for (const id of part) ids.add(id);
    for (const id of await gather(services, CLIENT_IDS, null)) ids.add(id);
    return ids;
  },
});

/** At least one of the two parts is there. */
export const describeClient = operation({
  name: "client.describe",
  input: z.object({ clientId: text(256), withSubscriptions: flag }),
  claims: () => [INSPECT],
  async handle({ clientId, withSubscriptions }, _caller, services) {
    const publisher = await services.office.mailbox(NAMING_VIEWS).ask("client", clientId);
    const [subscriber] = await gather(services, SUBSCRIBERS, { clientId, brief: !withSubscriptions });
    if (!publisher && !subscriber) throw new ServerError("not-found", `no such client: ${quote(clientId)}`);
    return { clientId, publisher, subscriber };
  },
});

export const listRegistrations = operation({
  name: "client.registrations",
  input: z.object({ clientId: text(256) }),
  claims: () => [INSPECT],
  async handle({ clientId }, _caller, { office }) {
    const views = office.mailbox(NAMING_VIEWS);
    const registrations: Registration[] = [];
    for await (const part of partsOf((from) => views.ask("registrations", { clientId, from })))
      for (const registration of part) registrations.push(registration);
    return registrations;
  },
});

/** Public, as the same counts are among the metrics. */
export const readNamingTotals = operation({
  name: "naming.totals",
  input: nothing,
  claims: "public",
  async handle(_input, _caller, services) {
    const views = services.office.mailbox(NAMING_VIEWS);
    const clients = { connection: 0, heartbeat: 0, persistent: 0 };
    let totals: NamingTotals = { services: 0, instances: 0, clients };
    for await (const part of partsOf((from) => views.ask("totals", from))) {
      for (const kind of Object.keys(clients) as ClientKind[]) clients[kind] += part.clients[kind];
      totals = { ...part, clients };
    }
    const counts = await askAcceptors(services, (acceptor) => acceptor.ask("subscriptionCount", undefined));
    return { ...totals, subscriptions: counts.reduce((sum, count) => sum + count, 0) };
  },
});
