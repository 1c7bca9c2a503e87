import type { Claim, Permission } from "./access.js";
import { DEFAULT_NAMESPACE } from "./namespace.js";
import { wildcardMatcher } from "./wildcard.js";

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

/**
 * Each part is matched by itself. Names may hold a colon, so against the whole text a grant on
 * `dev:*:config/*` would also cover a service called `x:config/y`.
 */
function compile({ resource: text, action: granted }: Grant): (claim: Claim) => boolean {
  const parts = resourceParts(text);
  if (!parts) return () => false;
  const inNamespace = wildcardMatcher(parts[0]);
  const inGroup = wildcardMatcher(parts[1]);
  const item = parts[2];
  const named = item.startsWith("*") ? undefined : item.slice(0, item.indexOf("/"));
  const isItem = wildcardMatcher(item);
  return ({ action, resource }) => {
    if (resource.kind === "server" || granted === (action === "write" ? "r" : "w")) return false;
    if (!inNamespace(resource.namespace) || (named && named !== resource.kind)) return false;
    if (action === "list") return true;
    return inGroup(resource.group) && (item === "*" || isItem(`${resource.kind}/${resource.name}`));
  };
}

export function allowsOf(grants: readonly Grant[] | undefined): Allows {
  if (!grants) return ALLOWS_ALL;
  const tests = grants.map(compile);
  return Object.assign((claim: Claim): boolean => tests.some((test) => test(claim)), { grants });
}
