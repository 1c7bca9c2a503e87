import { quote } from "../base/errors.js";
import type { Refusal } from "../model/config-commands.js";
import { DEFAULT_NAMESPACE, type NamespaceLabel } from "../model/namespace.js";
import type { Tables } from "./tables.js";

/** A namespace need not be created before it is used: creating one only gives it a name. */
export class Namespaces {
  constructor(private readonly tables: Tables) {}

  create(id: string, label: NamespaceLabel): Refusal | undefined {
    if (id === DEFAULT_NAMESPACE || this.tables.get("namespaces", id)?.label) {
      return { code: "conflict", message: `namespace ${quote(id)} exists already` };
    }
    this.setLabel(id, label);
    return undefined;
  }

  update(id: string, label: NamespaceLabel): Refusal | undefined {
    if (!this.tables.get("namespaces", id)?.label) {
      return { code: "not-found", message: `namespace ${quote(id)} does not exist` };
    }
    this.setLabel(id, label);
    return undefined;
  }

  /** As in Nacos, its configs stay. */
  remove(id: string): undefined {
    this.setLabel(id, undefined);
  }

  countConfigs(id: string, added: number): void {
    const row = this.tables.get("namespaces", id);
    this.store(id, row?.label, (row?.configCount ?? 0) + added);
  }

  private setLabel(id: string, label: NamespaceLabel | undefined): void {
    this.store(id, label, this.tables.get("namespaces", id)?.configCount ?? 0);
  }

  private store(id: string, label: NamespaceLabel | undefined, configCount: number): void {
    if (label) this.tables.put("namespaces", id, { label, configCount });
    else if (configCount > 0) this.tables.put("namespaces", id, { configCount });
    else this.tables.remove("namespaces", id);
  }
}
