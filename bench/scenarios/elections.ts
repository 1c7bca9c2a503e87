import type { Deployment } from "../deployment.js";
import type { Scenario } from "../scenario.js";
import { metricsOf, samplesOf } from "./metrics.js";

async function latestTerm({ addresses }: Deployment): Promise<number> {
  const pages = await Promise.all(addresses.map(metricsOf));
  const terms = pages.flatMap((page) => samplesOf(page, "muster_raft_term")).map(({ value }) => value);
  if (terms.length !== addresses.length) throw new Error("the metrics of a node name no term");
  return Math.max(...terms);
}

/** Adds the number of elections that Muster held under the load. Nothing fails, so each one was needless. */
export function countingElections(scenario: Scenario): Scenario {
  return {
    ...scenario,
    async measure(deployment, timing) {
      if (deployment.contender.kind !== "muster") return scenario.measure(deployment, timing);
      await deployment.start();
      const firstTerm = await latestTerm(deployment);
      const sample = await scenario.measure(deployment, timing);
      const elections = { name: "elections", value: (await latestTerm(deployment)) - firstTerm };
      return { ...sample, figures: [...sample.figures, elections] };
    },
  };
}
