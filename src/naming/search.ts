import { allowsOf } from "../model/access-grants.js";
import type { ServiceMatches, ServiceSearch } from "../model/naming-views.js";
import { type ServiceName, serviceKey } from "../model/service.js";
import { wildcardMatcher } from "../model/wildcard.js";
import type { Naming } from "./naming.js";

/** A few milliseconds of the state thread, if only names are looked at and if instances are too. */
const NAMES_PER_STRETCH = 10_000;
const SERVICES_PER_STRETCH = 2000;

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

function isHaving(naming: Naming, service: ServiceName, having: ServiceSearch["having"]): boolean {
  const key = serviceKey(service);
  const publications = naming.registry.services.get(key)?.publications;
  if (having === "instances") return !!publications?.size;
  for (const { instances } of publications ?? []) {
    // Working out the hosts is dearer, and only it knows whether a rival's healthy copy counts.
    if (instances.some(({ healthy }) => !healthy)) return naming.hosts(key).some(({ healthy }) => !healthy);
  }
  return false;
}

/** Searches one stretch of a namespace's services, in order of group and name. */
export function searchStretch(naming: Naming, search: ServiceSearch): ServiceMatches {
  const { namespace, having, grants, from, offset, limit } = search;
  const groupMatches = searchMatcher(search.group);
  const nameMatches = searchMatcher(search.name);
  const allows = allowsOf(grants);
  const found: ServiceMatches = { count: 0, items: [], next: undefined };
  const end = from + (having ? SERVICES_PER_STRETCH : NAMES_PER_STRETCH);
  let start = 0;
  for (const group of naming.catalog.groups(namespace).filter(groupMatches)) {
    const names = naming.catalog.names(namespace, group);
    for (const name of names.slice(Math.max(0, from - start), end - start)) {
      if (!nameMatches(name)) continue;
      if (grants && !allows({ action: "read", resource: { kind: "naming", namespace, group, name } }))
        continue;
      if (having && !isHaving(naming, { namespace, group, name }, having)) continue;
      if (found.count++ >= offset && found.items.length < limit) found.items.push({ namespace, group, name });
    }
    start += names.length;
    if (start > end) return { ...found, next: end };
  }
  return found;
}
