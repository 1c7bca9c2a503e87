import type { Naming } from "../naming/naming.js";
import { searchStretch } from "../naming/search.js";
import { clientDetail, serviceDetail, serviceSummary, totals } from "../naming/views.js";
import type { Handlers } from "../runtime/mailbox.js";
import type { NamingViewsProtocol } from "../runtime/protocols/naming.js";

export function viewHandlers(naming: Naming): Handlers<NamingViewsProtocol> {
  const { registry, catalog } = naming;
  return {
    namespaces: (_nothing, reply) => reply.ok(catalog.namespaces()),
    serviceCounts: (_nothing, reply) => reply.ok(catalog.namespaces().map((id) => [id, catalog.count(id)])),
    search: (search, reply) => reply.ok(searchStretch(naming, search)),
    summaries: (services, reply) => reply.ok(services.map((service) => serviceSummary(naming, service))),
    detail: (service, reply) => reply.ok(serviceDetail(naming, service)),
    clientIds: (_nothing, reply) => reply.ok([...registry.clients.keys()]),
    client(id, reply): void {
      const client = registry.clients.get(id);
      reply.ok(client && clientDetail(client));
    },
    publishers: (service, reply) =>
      reply.ok(
        Array.from(registry.services.get(service)?.publications ?? [], ({ client }) =>
          clientDetail(client, service),
        ),
      ),
    totals: (_nothing, reply) => reply.ok(totals(naming)),
  };
}
