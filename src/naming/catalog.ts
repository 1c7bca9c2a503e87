import { parseServiceKey, type ServiceKey, type ServiceName } from "../model/service.js";

interface Group {
  readonly names: Set<string>;
  /** Sorted on demand, so that registering stays constant-time and paging does not sort each page. */
  sorted: string[] | undefined;
  /** Changes made to `sorted` in place since it was last read. */
  patches: number;
}

/** About as many as cost one sort. A trickle of changes must not make each page sort, nor a flood be slowed. */
const MAX_PATCHES = 1000;

/** Puts a name into the sorted list, or takes it out if it is there. */
function patch(group: Group, name: string): void {
  if (group.patches++ >= MAX_PATCHES) group.sorted = undefined;
  const { sorted } = group;
  if (!sorted) return;
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as string) < name) low = middle + 1;
    else high = middle;
  }
  if (sorted[low] === name) sorted.splice(low, 1);
  else sorted.splice(low, 0, name);
}

/** The names of all services, by namespace and group, in an order that is the same on every node. */
export class Catalog {
  private readonly groupsByNamespace = new Map<string, Map<string, Group>>();

  add(key: ServiceKey): void {
    const { namespace, group: groupName, name } = parseServiceKey(key);
    const groups = this.groupsByNamespace.get(namespace) ?? new Map<string, Group>();
    const group = groups.get(groupName) ?? { names: new Set<string>(), sorted: undefined, patches: 0 };
    if (group.names.has(name)) return;
    group.names.add(name);
    patch(group, name);
    this.groupsByNamespace.set(namespace, groups.set(groupName, group));
  }

  delete(key: ServiceKey): void {
    const { namespace, group: groupName, name } = parseServiceKey(key);
    const groups = this.groupsByNamespace.get(namespace);
    const group = groups?.get(groupName);
    if (!groups || !group?.names.delete(name)) return;
    patch(group, name);
    if (group.names.size === 0) groups.delete(groupName);
    if (groups.size === 0) this.groupsByNamespace.delete(namespace);
  }

  namespaces(): string[] {
    return [...this.groupsByNamespace.keys()].sort();
  }

  groups(namespace: string): string[] {
    return [...(this.groupsByNamespace.get(namespace)?.keys() ?? [])].sort();
  }

  count(namespace: string): number {
    let count = 0;
    for (const { names } of this.groupsByNamespace.get(namespace)?.values() ?? []) count += names.size;
    return count;
  }

  /** Good only until the next change. */
  names(namespace: string, groupName: string): readonly string[] {
    const group = this.groupsByNamespace.get(namespace)?.get(groupName);
    if (!group) return [];
    group.patches = 0;
    group.sorted ??= [...group.names].sort();
    return group.sorted;
  }

  *services(namespace: string): Generator<ServiceName> {
    for (const group of this.groups(namespace)) {
      for (const name of this.names(namespace, group)) yield { namespace, group, name };
    }
  }
}
