import { AdminError } from "../client/admin/http.js";
import { hasStatus, isUnavailable, type Site } from "./site.js";

export const KINDS = [
  "namespace",
  "config",
  "gray version",
  "service",
  "cluster",
  "instance",
  "override",
  "user",
  "role",
  "permission",
] as const;
export type Kind = (typeof KINDS)[number];

/** How the target holds something that the source has. */
export type State = "same" | "missing" | "differs";
/** In a pass that does not write, "copied" and "replaced" say what would be. */
export type Outcome = "same" | "copied" | "replaced" | "differs" | "failed";

export interface Finding {
  kind: Kind;
  name: string;
  outcome: Outcome;
  reason?: string | undefined;
}

export type Counts = Record<Outcome, number>;

/** One walk over all that the source holds. The final comparison is a second one, which does not write. */
export interface Pass {
  source: Site;
  target: Site;
  tally: Tally;
}

/** A verdict on one item. The rest ends the migration, which can be run again. */
export function isVerdict(error: unknown): error is AdminError {
  return error instanceof AdminError && !isUnavailable(error) && !hasStatus(error, 403);
}

/** Decides what becomes of each item, and remembers it. */
export class Tally {
  readonly counts = new Map<Kind, Counts>();
  /** All but what is the same, and what was written. */
  readonly findings: Finding[] = [];
  /** What the operator should know, though nothing failed. */
  readonly notes: string[] = [];

  constructor(
    readonly writes: boolean,
    readonly overwrite: boolean,
  ) {}

  record(kind: Kind, name: string, outcome: Outcome, reason?: string): void {
    const counts = this.counts.get(kind) ?? { same: 0, copied: 0, replaced: 0, differs: 0, failed: 0 };
    this.counts.set(kind, counts);
    counts[outcome]++;
    const isDone = outcome === "same" || (this.writes && (outcome === "copied" || outcome === "replaced"));
    if (!isDone) this.findings.push({ kind, name, outcome, reason });
  }

  /** It may have been deleted on the source since an earlier copy, and nothing else would tell. */
  noteExtra(kind: Kind, name: string): void {
    this.notes.push(`${kind} ${name} is only on the target, and stays`);
  }

  /** What writing the item would come to. Undefined if nothing is to be written, which is then recorded. */
  decide(kind: Kind, name: string, state: State): Outcome | undefined {
    const outcome =
      state === "missing" ? "copied" : state === "differs" && this.overwrite ? "replaced" : state;
    if (this.writes && outcome !== state) return outcome;
    this.record(kind, name, outcome);
    return undefined;
  }

  async bring(kind: Kind, name: string, state: State, write: () => Promise<unknown>): Promise<void> {
    const outcome = this.decide(kind, name, state);
    if (outcome) await this.guard(kind, name, () => write().then(() => this.record(kind, name, outcome)));
  }

  /** If it was deleted since it was listed, the comparison will not list it again. */
  async read<Value>(
    kind: Kind,
    name: string,
    read: () => Promise<Value | undefined>,
  ): Promise<Value | undefined> {
    return this.guard(kind, name, async () => {
      const value = await read();
      if (!value) this.record(kind, name, "failed", "the source lists it, but does not give it");
      return value;
    });
  }

  /** A refusal fails this item alone. */
  async guard<Value>(kind: Kind, name: string, work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!isVerdict(error)) throw error;
      this.record(kind, name, "failed", error.message);
      return undefined;
    }
  }
}

export function stateOf<Value>(held: Value | undefined, isSame: (held: Value) => boolean): State {
  if (held === undefined) return "missing";
  return isSame(held) ? "same" : "differs";
}
