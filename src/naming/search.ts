import { allowsOf } from "../model/access-grants.js";
import type { ServiceMatches, ServiceSearch } from "../model/naming-views.js";
import { type ServiceKey, serviceKey } from "../model/service.js";
import { wildcardMatcher } from "../model/wildcard.js";
import type { Naming } from "./naming.js";

/** A few milliseconds of the state thread, in units of one look at a name. */
const WORK_PER_STRETCH = 10_000;
const WORK_PER_GROUP = 5;
const WORK_PER_SERVICE = 5;
const WORK_PER_GRANT = 20;
const MOST_GRANTS_COUNTED = 2000;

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

function isHaving(naming: Naming, key: ServiceKey, having: ServiceSearch["having"]): boolean {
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
  const { namespace, having, grants, exactName, from, offset, limit } = search;
  const groupMatches = searchMatcher(search.group);
  const nameMatches = exactName ? (name: string): boolean => name === exactName : searchMatcher(search.name);
  const takesAll = !(search.name || exactName || having || grants);
  const allows = allowsOf(grants);
  const found: ServiceMatches = { count: 0, items: [], next: undefined };
  // Each stretch is sent the grants and indexes them anew, which must stay a small part of its cost.
  const budget = WORK_PER_STRETCH + Math.min(grants?.length ?? 0, MOST_GRANTS_COUNTED) * WORK_PER_GRANT;
  let work = 0;
  for (const group of naming.catalog.groups(namespace).from(from.group)) {
    const first = group === from.group ? from.name : "";
    if (work >= budget) return { ...found, next: { group, name: first } };
    work += WORK_PER_GROUP;
    if (!groupMatches(group)) continue;
    const names = naming.catalog.names(namespace, group);
    if (takesAll) {
      // Names off the page are counted unseen, or reading every page would cost the square of their number.
      const rank = names.rankOf(first);
      const start = rank + Math.max(0, offset - found.count);
      const room = limit - found.items.length;
      const taken = names.slice(start, start + Math.min(room, WORK_PER_STRETCH / WORK_PER_SERVICE));
      for (const name of taken) found.items.push({ namespace, group, name });
      work += taken.length * WORK_PER_SERVICE;
      const end = start + taken.length;
      const [name] = taken.length < room ? names.slice(end, end + 1) : [];
      found.count += (name === undefined ? names.length : end) - rank;
      if (name !== undefined) return { ...found, next: { group, name } };
      continue;
    }
    for (const name of names.from(first)) {
      if (work++ >= budget) return { ...found, next: { group, name } };
      if (!nameMatches(name)) continue;
      const service = { namespace, group, name };
      if (grants || having) work += WORK_PER_SERVICE;
      if (grants && !allows({ action: "read", resource: { kind: "naming", ...service } })) continue;
      if (having === "unhealthy") work += naming.registry.sizeOf(serviceKey(service));
      if (having && !isHaving(naming, serviceKey(service), having)) continue;
      if (found.count++ >= offset && found.items.length < limit) found.items.push(service);
    }
  }
  return found;
}
