import { randomInt } from "node:crypto";
import { join } from "node:path";
import { NUMERIC_SETTINGS } from "../src/load/settings.js";
import type { Contender } from "./contenders.js";
import { Deployment, NotReadyError } from "./deployment.js";
import type { Sample, Scenario, Timing } from "./scenario.js";

export interface Plan {
  scenarios: [name: string, scenario: Scenario][];
  contenders: Contender[];
  rounds: number;
  timing: Omit<Timing, "seed">;
  directory: string;
}

/** One scenario on one server in one round. */
export interface Trial extends Sample {
  scenario: string;
  server: string;
  round: number;
  seconds: number;
  failure?: string;
  /** Why the server had to be replaced by a new one first. */
  replaced?: string;
}

function groupBySharedServers(scenarios: Plan["scenarios"]): Plan["scenarios"][] {
  const groups = new Map<string, Plan["scenarios"]>();
  for (const entry of scenarios) {
    const key = `${entry[1].nodes} ${entry[1].servers}`;
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()];
}

type Outcome = Pick<Trial, keyof Sample | "failure" | "replaced">;

/** One contender's servers, and the scenarios that it has not failed. */
class Turn {
  readonly due: Map<string, Scenario>;

  constructor(
    public deployment: Deployment,
    scenarios: Plan["scenarios"],
  ) {
    this.due = new Map(scenarios.filter(([, { kinds }]) => kinds.includes(deployment.contender.kind)));
  }

  /** A peer that will not get ready is replaced once: r-nacos now and then panics as it starts. Muster is not. */
  async measure(name: string, scenario: Scenario, timing: Timing, replaced?: string): Promise<Outcome> {
    try {
      return { ...(await scenario.measure(this.deployment, timing)), replaced };
    } catch (error) {
      if (error instanceof NotReadyError && !replaced && this.deployment.contender.kind !== "muster") {
        this.deployment = await this.deployment.replace();
        return this.measure(name, scenario, timing, error.message);
      }
      this.due.delete(name);
      return { figures: [], failure: (error as Error).message };
    }
  }
}

/** The servers take turns within each round, so that a noisy minute falls on all alike. Only one is awake. */
async function* runGroup(plan: Plan, scenarios: Plan["scenarios"], nodes: number): AsyncGenerator<Trial> {
  const turns: Turn[] = [];
  for (const contender of plan.contenders) {
    turns.push(
      new Turn(await Deployment.create(contender, nodes, join(plan.directory, contender.name)), scenarios),
    );
  }
  for (let round = 1; round <= plan.rounds; round++) {
    const timing = { ...plan.timing, seed: randomInt(1, NUMERIC_SETTINGS.seed.max) };
    for (const turn of turns) {
      for (const [name, scenario] of turn.due) {
        const startMs = performance.now();
        const outcome = await turn.measure(name, scenario, timing);
        const seconds = (performance.now() - startMs) / 1000;
        yield { scenario: name, server: turn.deployment.contender.name, round, seconds, ...outcome };
      }
      if (round < plan.rounds) turn.deployment.freeze();
      else await turn.deployment.wipe();
    }
  }
}

export async function* runRounds(plan: Plan): AsyncGenerator<Trial> {
  for (const group of groupBySharedServers(plan.scenarios)) {
    yield* runGroup(plan, group, group[0]?.[1].nodes as number);
  }
}
