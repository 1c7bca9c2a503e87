import { randomInt } from "node:crypto";
import { join } from "node:path";
import { NUMERIC_SETTINGS } from "../src/load/settings.js";
import type { Contender } from "./contenders.js";
import { Deployment } from "./deployment.js";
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
}

function groupBySharedServers(scenarios: Plan["scenarios"]): Plan["scenarios"][] {
  const groups = new Map<string, Plan["scenarios"]>();
  for (const entry of scenarios) {
    const key = `${entry[1].nodes} ${entry[1].servers}`;
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()];
}

/** The servers take turns within each round, so that a noisy minute falls on all alike. Only one is awake. */
async function* runGroup(plan: Plan, scenarios: Plan["scenarios"], nodes: number): AsyncGenerator<Trial> {
  const turns = [];
  for (const contender of plan.contenders) {
    const deployment = await Deployment.create(contender, nodes, join(plan.directory, contender.name));
    turns.push({
      deployment,
      due: new Map(scenarios.filter(([, { kinds }]) => kinds.includes(contender.kind))),
    });
  }
  for (let round = 1; round <= plan.rounds; round++) {
    const timing = { ...plan.timing, seed: randomInt(1, NUMERIC_SETTINGS.seed.max) };
    for (const { deployment, due } of turns) {
      for (const [name, scenario] of due) {
        const startMs = performance.now();
        const outcome = await scenario.measure(deployment, timing).catch((error: Error) => {
          due.delete(name);
          return { figures: [], failure: error.message };
        });
        const seconds = (performance.now() - startMs) / 1000;
        yield { scenario: name, server: deployment.contender.name, round, seconds, ...outcome };
      }
      if (round < plan.rounds) deployment.freeze();
      else await deployment.wipe();
    }
  }
}

export async function* runRounds(plan: Plan): AsyncGenerator<Trial> {
  for (const group of groupBySharedServers(plan.scenarios)) {
    yield* runGroup(plan, group, group[0]?.[1].nodes as number);
  }
}
