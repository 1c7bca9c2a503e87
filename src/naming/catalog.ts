import { parseServiceKey, type ServiceKey, type ServiceNamePage } from "../model/service.js";

interface Group {
  readonly names: Set<string>;
  /** Sorted on demand, so that registering stays constant-time and paging does not sort each page. */
  sorted: string[] | undefined;
}

/** The names of all services, by namespace and group, in an order that is the same on every node. */
export class Catalog {
  private readonly namespaces = new Map<string, Map<string, Group>>();

  add(key: ServiceKey): void {
    const { namespace, group: groupName, name } = parseServiceKey(key);
    const groups = this.namespaces.get(namespace) ?? new Map<string, Group>();
    const group = groups.get(groupName) ?? { names: new Set<string>(), sorted: undefined };
    group.names.add(name);
    group.sorted = undefined;
    this.namespaces.set(namespace, groups.set(groupName, group));
  }

  delete(key: ServiceKey): void {
    const { namespace, group: groupName, name } = parseServiceKey(key);
    const groups = this.namespaces.get(namespace);
    const group = groups?.get(groupName);
    if (!groups || !group?.names.delete(name)) return;
    group.sorted = undefined;
    if (group.names.size === 0) groups.delete(groupName);
    if (groups.size === 0) this.namespaces.delete(namespace);
  }

  page(namespace: string, groupName: string, offset: number, limit: number): ServiceNamePage {
    const group = this.namespaces.get(namespace)?.get(groupName);
    if (!group) return { count: 0, names: [] };
    group.sorted ??= [...group.names].sort();
    return { count: group.sorted.length, names: group.sorted.slice(offset, offset + limit) };
  }
}
