import {
  clientDetail,
  clientStretch,
  registrationStretch,
  registrationsOf,
  totals,
} from "../naming/client-views.js";
import type { Naming } from "../naming/naming.js";
import { searchStretch } from "../naming/search.js";
import {
  describeSome,
  hostAddresses,
  hostPage,
  serviceDetail,
  serviceOverview,
  serviceSummary,
  serviceWithHosts,
} from "../naming/views.js";
import type { Handlers } from "../runtime/mailbox.js";
import type { NamingViewsProtocol } from "../runtime/protocols/naming.js";

export function viewHandlers(naming: Naming): Handlers<NamingViewsProtocol> {
  const { registry, catalog } = naming;
  return {
    namespaces: (_nothing, reply) => reply.ok(catalog.namespaces()),
    serviceCounts: (_nothing, reply) => reply.ok(catalog.namespaces().map((id) => [id, catalog.count(id)])),
    search: (search, reply) => reply.ok(searchStretch(naming, search)),
    summaries: (services, reply) => reply.ok(describeSome(naming, services, serviceSummary)),
    withHosts: (services, reply) => reply.ok(describeSome(naming, services, serviceWithHosts)),
    detail: (service, reply) => reply.ok(serviceDetail(naming, service)),
    hostPage: (query, reply) => reply.ok(hostPage(naming, query)),
    overview: (search, reply) => reply.ok(serviceOverview(naming, search)),
    hostAddresses: ({ service, among }, reply) => reply.ok(hostAddresses(naming, service, among)),
    hostsAt: (endpoint, reply) => reply.ok(naming.hostsAt(endpoint.service, endpoint)),
    clientIds(from, reply): void {
      const { part, next } = clientStretch(registry, from);
      reply.ok({ part: part.map(({ id }) => id), next });
    },
    client(id, reply): void {
      const client = registry.clients.get(id);
      reply.ok(client && clientDetail(client));
    },
    registrations: ({ clientId, from }, reply) =>
      reply.ok(registrationStretch(registry.clients.get(clientId), from)),
    publishers: (service, reply) =>
      reply.ok([...(registry.services.get(service)?.publications ?? [])].flatMap(registrationsOf)),
    totals: (from, reply) => reply.ok(totals(registry, from)),
  };
}
