import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { ADMINISTER } from "../model/access.js";
import type { Subscriber, SubscriberFilter } from "../model/naming-views.js";
import type { Mailbox } from "../runtime/mailbox.js";
import {
  type ConnectionViewsProtocol,
  connectionViewsAddress,
} from "../runtime/protocols/connection-views.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { acceptorThread } from "../runtime/protocols/thread.js";
import { nothing, text } from "./fields.js";
import { keyOf, onService, serviceFields } from "./naming-fields.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

/* Who publishes and who subscribes. A subscription is known only to the node that serves it. */

function askAcceptors<Answer>(
  { office, threads }: Services,
  ask: (acceptor: Mailbox<ConnectionViewsProtocol>) => Promise<Answer>,
): Promise<Answer[]> {
  const acceptors = threads.map((_, index) => acceptorThread(index)).filter((name) => threads.includes(name));
  return Promise.all(acceptors.map((thread) => ask(office.mailbox(connectionViewsAddress(thread)))));
}

async function subscribers(services: Services, filter: SubscriberFilter): Promise<Subscriber[]> {
  return (await askAcceptors(services, (acceptor) => acceptor.ask("subscribers", filter))).flat();
}

/** In the order of their ids, so that pages do not overlap. */
export const listSubscribers = operation({
  name: "service.subscribers",
  input: z.object(serviceFields),
  claims: onService("read"),
  handle: async (input, _caller, services) =>
    (await subscribers(services, { service: keyOf(input) })).sort((a, b) =>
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
  claims: () => [ADMINISTER],
  async handle(_input, _caller, services) {
    const publishing = await services.office.mailbox(NAMING_VIEWS).ask("clientIds", undefined);
    const connected = await askAcceptors(services, (acceptor) => acceptor.ask("clientIds", undefined));
    return [...new Set([publishing, ...connected].flat())];
  },
});

/** At least one of the two parts is there. */
export const describeClient = operation({
  name: "client.describe",
  input: z.object({ clientId: text(256) }),
  claims: () => [ADMINISTER],
  async handle({ clientId }, _caller, services) {
    const publisher = await services.office.mailbox(NAMING_VIEWS).ask("client", clientId);
    const [subscriber] = await subscribers(services, { clientId });
    if (!publisher && !subscriber) throw new ServerError("not-found", `no such client: ${quote(clientId)}`);
    return { clientId, publisher, subscriber };
  },
});

/** Public, as the same counts are among the metrics. */
export const readNamingTotals = operation({
  name: "naming.totals",
  input: nothing,
  claims: "public",
  async handle(_input, _caller, services) {
    const totals = await services.office.mailbox(NAMING_VIEWS).ask("totals", undefined);
    const counts = await askAcceptors(services, (acceptor) => acceptor.ask("subscriptionCount", undefined));
    return { ...totals, subscriptions: counts.reduce((sum, count) => sum + count, 0) };
  },
});
