import { parseServiceKey, type ServiceKey } from "../model/service.js";
import { SortedNames } from "./sorted-names.js";

interface Namespace {
  readonly groups: SortedNames;
  readonly namesByGroup: Map<string, SortedNames>;
  count: number;
}

type Names = Omit<SortedNames, "add" | "delete">;

const NONE: Names = new SortedNames();

/** The names of all services, by namespace and group, in an order that is the same on every node. */
export class Catalog {
  private readonly byId = new Map<string, Namespace>();

  add(key: ServiceKey): void {
    const { namespace: id, group, name } = parseServiceKey(key);
    const namespace = this.byId.get(id) ?? { groups: new SortedNames(), namesByGroup: new Map(), count: 0 };
    const names: SortedNames = namespace.namesByGroup.get(group) ?? new SortedNames();
    const before = names.length;
    names.add(name);
    namespace.count += names.length - before;
    if (before > 0) return;
    namespace.groups.add(group);
    namespace.namesByGroup.set(group, names);
    this.byId.set(id, namespace);
  }

  delete(key: ServiceKey): void {
    const { namespace: id, group, name } = parseServiceKey(key);
    const namespace = this.byId.get(id);
    const names = namespace?.namesByGroup.get(group);
    if (!namespace || !names) return;
    const before = names.length;
    names.delete(name);
    namespace.count += names.length - before;
    if (names.length > 0) return;
    namespace.groups.delete(group);
    namespace.namesByGroup.delete(group);
    if (namespace.count === 0) this.byId.delete(id);
  }

  namespaces(): string[] {
    return [...this.byId.keys()].sort();
  }

  groups(namespace: string): Names {
    return this.byId.get(namespace)?.groups ?? NONE;
  }

  count(namespace: string): number {
    return this.byId.get(namespace)?.count ?? 0;
  }

  names(namespace: string, group: string): Names {
    return this.byId.get(namespace)?.namesByGroup.get(group) ?? NONE;
  }
}
