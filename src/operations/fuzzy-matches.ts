import { type FuzzyName, fuzzyMatcher, type Presence } from "../model/fuzzy.js";

export const MAX_MATCHES = 2000;

/** What one pattern matches, kept up to date from the names that come and go. */
export class FuzzyMatches {
  /** By their keys, as the client spells them. */
  readonly keys = new Map<string, FuzzyName>();
  /** More may match than `keys` holds. */
  truncated = false;
  /** How often `keys` has been loaded, which may change any of them. */
  loads = 0;
  private readonly matches: (name: FuzzyName) => boolean;
  private loading: Promise<void> | undefined;
  private outdated = true;
  /** What came and went during a load, whose answer may be from before it. */
  private readonly meanwhile = new Map<string, FuzzyName | undefined>();

  constructor(
    pattern: FuzzyName,
    private readonly keyOf: (name: FuzzyName) => string,
    private readonly fetch: (limit: number) => Promise<FuzzyName[]>,
    private readonly absent: (names: FuzzyName[]) => Promise<FuzzyName[]>,
  ) {
    this.matches = fuzzyMatcher(pattern);
  }

  /** Resolves once `keys` can be used. After a failure, the next call tries again. */
  async ready(): Promise<void> {
    while (this.outdated || this.loading) {
      this.loading ??= this.load().finally(() => {
        this.loading = undefined;
      });
      await this.loading;
    }
  }

  invalidate(): void {
    this.outdated = true;
  }

  /** Gives the name's key if it is one of this pattern's. */
  apply(presence: Presence): string | undefined {
    if (!this.matches(presence)) return undefined;
    const key = this.keyOf(presence);
    const name = presence.exists ? presence : undefined;
    if (this.loading) this.meanwhile.set(key, name);
    this.set(key, name);
    return key;
  }

  private async load(): Promise<void> {
    this.outdated = false;
    this.meanwhile.clear();
    const fail = (error: unknown): never => {
      this.outdated = true;
      throw error;
    };
    const names = await this.fetch(MAX_MATCHES + 1).catch(fail);
    const isPartial = names.length > MAX_MATCHES;
    // A key missing from part of a list may well exist, so those that are followed are asked about by name.
    const gone = isPartial ? await this.absent([...this.keys.values()]).catch(fail) : [...this.keys.values()];
    this.truncated = isPartial;
    this.loads++;
    for (const name of gone) this.keys.delete(this.keyOf(name));
    for (const name of names) this.set(this.keyOf(name), name);
    for (const [key, name] of this.meanwhile) this.set(key, name);
  }

  private set(key: string, name: FuzzyName | undefined): void {
    if (!name) this.keys.delete(key);
    else if (this.keys.size < MAX_MATCHES) this.keys.set(key, name);
    else this.truncated ||= !this.keys.has(key);
  }
}
