import type { FuzzyName } from "../model/fuzzy.js";
import { parseServiceKey, serviceKey } from "../model/service.js";
import { wildcardMatcher } from "../model/wildcard.js";
import type { PostOffice } from "../runtime/post-office.js";
import { FuzzySource } from "./fuzzy-source.js";
import type { NamingActor } from "./naming.js";

/** Feeds fuzzy watches of services from the catalog of the naming actor, on whose thread it runs. */
export function serveFuzzyServices(office: PostOffice, naming: NamingActor): void {
  const source = new FuzzySource(
    office,
    "naming",
    (pattern, limit, reply) => {
      const { catalog } = naming.core;
      const { namespace } = pattern;
      const matches = wildcardMatcher(pattern.name);
      const found: FuzzyName[] = [];
      for (const group of catalog.groups(namespace).slice().filter(wildcardMatcher(pattern.group))) {
        for (const name of catalog.names(namespace, group).slice())
          if (found.length < limit && matches(name)) found.push({ namespace, group, name });
      }
      reply.ok(found);
    },
    (names, reply) => reply.ok(names.filter((name) => !naming.core.registry.services.has(serviceKey(name)))),
  );
  naming.onCatalogChange((key, exists) => source.changed(parseServiceKey(key), exists));
}
