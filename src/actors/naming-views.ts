import { serviceKey } from "../model/service.js";
import type { Naming } from "../naming/naming.js";
import { clientDetail, serviceDetail, serviceSummary, totals } from "../naming/views.js";
import type { Handlers } from "../runtime/mailbox.js";
import type { NamingViewsProtocol } from "../runtime/protocols/naming.js";

export function viewHandlers(naming: Naming): Handlers<NamingViewsProtocol> {
  const { registry, catalog } = naming;
  return {
    namespaces: (_nothing, reply) => reply.ok(catalog.namespaces()),
    serviceKeys({ namespace, skipEmpty }, reply): void {
      const keys = Array.from(catalog.services(namespace), serviceKey);
      reply.ok(skipEmpty ? keys.filter((key) => registry.services.get(key)?.publications.size) : keys);
    },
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
