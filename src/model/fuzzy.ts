import { wildcardMatcher } from "./wildcard.js";

export type FuzzyKind = "config" | "naming";

/** A config or a service. In a pattern, the group and the name may hold "*". */
export interface FuzzyName {
  namespace: string;
  group: string;
  name: string;
}

export interface Presence extends FuzzyName {
  exists: boolean;
}

export function fuzzyMatcher(pattern: FuzzyName): (candidate: FuzzyName) => boolean {
  const groupMatches = wildcardMatcher(pattern.group);
  const nameMatches = wildcardMatcher(pattern.name);
  return ({ namespace, group, name }) =>
    namespace === pattern.namespace && groupMatches(group) && nameMatches(name);
}
