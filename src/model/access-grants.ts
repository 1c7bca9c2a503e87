import type { Claim, Permission, ResourceKind } from "./access.js";
import { DEFAULT_NAMESPACE } from "./namespace.js";
import { PatternIndex } from "./pattern-index.js";

/** What one user holds, as plain data that can travel to the thread which runs a search. */
export type Grant = Pick<Permission, "resource" | "action">;

export interface Allows {
  (claim: Claim): boolean;
  /** Unset for a caller from whom nothing is hidden. */
  grants?: readonly Grant[];
}

export const ALLOWS_ALL: Allows = () => true;

const THREE_PARTS = /^([^:]*):(.+?):((?:config|naming)\/.+|\*.*)$/;
/** Nacos matches the whole text, so there `dev:*` and `*` cover the parts that they leave out. */
const SHORT = /^(?:([^:]*):)?\*$/;

/** The patterns for the namespace, the group and `kind/name`. Undefined if the text could match nothing. */
export function resourceParts(resource: string): [string, string, string] | undefined {
  const parts = THREE_PARTS.exec(resource) ?? SHORT.exec(resource);
  if (!parts) return undefined;
  const [, namespace = "*", group = "*", item = "*"] = parts;
  return [namespace || DEFAULT_NAMESPACE, group, item];
}

/** By namespace, then by group, then by `kind/name`. */
type Reach = PatternIndex<PatternIndex<PatternIndex<true>>>;

/**
 * Each part is matched by itself. Names may hold a colon, so against the whole text a grant on
 * `dev:*:config/*` would also cover a service called `x:config/y`.
 */
function reachOf(grants: readonly Grant[], kind: ResourceKind, writes: boolean): Reach {
  const reach: Reach = new PatternIndex();
  for (const { resource, action } of grants) {
    const parts = action === (writes ? "r" : "w") ? undefined : resourceParts(resource);
    if (!parts) continue;
    const [namespace, group, item] = parts;
    if (!item.startsWith("*") && !item.startsWith(kind)) continue;
    reach
      .at(namespace, () => new PatternIndex())
      .at(group, () => new PatternIndex())
      .at(item, () => true);
  }
  return reach;
}

const always = (): boolean => true;

/** Costs nothing until it is asked, and then indexes only the grants of that kind and action. */
export function allowsOf(grants: readonly Grant[] | undefined): Allows {
  if (!grants) return ALLOWS_ALL;
  const reads: Partial<Record<ResourceKind, Reach>> = {};
  const writes: typeof reads = {};
  const allows = ({ action, resource }: Claim): boolean => {
    if (resource.kind === "server") return false;
    const { kind, namespace, group, name } = resource;
    const reaches = action === "read" || action === "list" ? reads : writes;
    reaches[kind] ??= reachOf(grants, kind, reaches === writes);
    if (action === "list" || action === "write-some") return reaches[kind].some(namespace, always);
    const item = `${kind}/${name}`;
    return reaches[kind].some(namespace, (groups) => groups.some(group, (items) => items.some(item, always)));
  };
  return Object.assign(allows, { grants });
}

/** What any of the roles allows. Their holders share each role's index. */
export function allowsOfRoles(roles: Allows[]): Allows {
  if (roles.length === 1) return roles[0] as Allows;
  let grants: Grant[] | undefined;
  return Object.defineProperty((claim: Claim): boolean => roles.some((role) => role(claim)), "grants", {
    get(): Grant[] {
      grants ??= roles.flatMap((role) => role.grants ?? []);
      return grants;
    },
  });
}
