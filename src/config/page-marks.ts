import { type ConfigKey, configName } from "../model/config.js";

export const CONFIGS_PER_MARK = 256;

/**
 * Where a listing may start other than at the beginning: mark `n` of a namespace is the key of the config
 * that has `(n + 1) * CONFIGS_PER_MARK` before it. Without them, reading every page would take quadratic time.
 */
export class PageMarks {
  private readonly byNamespace = new Map<string, ConfigKey[]>();

  /** A scan must take them as it begins, and adds those that it passes. After a change it adds to a dropped list. */
  of(namespace: string): ConfigKey[] {
    const marks = this.byNamespace.get(namespace) ?? [];
    this.byNamespace.set(namespace, marks);
    return marks;
  }

  cameOrWent(key: ConfigKey): void {
    const { namespace } = configName(key);
    const kept = this.byNamespace.get(namespace)?.filter((mark) => mark < key);
    if (kept?.length) this.byNamespace.set(namespace, kept);
    else this.byNamespace.delete(namespace);
  }

  clear(): void {
    this.byNamespace.clear();
  }
}
