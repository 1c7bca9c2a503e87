import { type FuzzyName, fuzzyMatcher } from "../model/fuzzy.js";
import { parseServiceKey, serviceKey } from "../model/service.js";
import type { PostOffice } from "../runtime/post-office.js";
import { FuzzySource } from "./fuzzy-source.js";
import type { NamingActor } from "./naming.js";

/** Feeds fuzzy watches of services from the catalog of the naming actor, on whose thread it runs. */
export function serveFuzzyServices(office: PostOffice, naming: NamingActor): void {
  const source = new FuzzySource(
    office,
    "naming",
    (pattern, limit, reply) => {
      const matches = fuzzyMatcher(pattern);
      const found: FuzzyName[] = [];
      for (const service of naming.core.catalog.services(pattern.namespace)) {
        if (matches(service) && found.push(service) === limit) break;
      }
      reply.ok(found);
    },
    (names, reply) => reply.ok(names.filter((name) => !naming.core.registry.services.has(serviceKey(name)))),
  );
  naming.onCatalogChange((key, exists) => source.changed(parseServiceKey(key), exists));
}
