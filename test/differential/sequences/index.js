import { Chance } from "../../sim/chance.js";
import { configWalk } from "./config.js";
import { namingWalk } from "./naming.js";
import { refusals } from "./refusals.js";
import { stories } from "./stories.js";

/** The versions of the HTTP API that are compared with each major version of Nacos. */
const VERSIONS = { 2: [1, 2], 3: [3] };

/** The stories, and for each seed two walks and a share of the refusals. */
export function sequencesFor(major, firstSeed, count) {
  const versions = VERSIONS[major];
  const seeded = Array.from({ length: count }, (_, at) => firstSeed + at).flatMap((seed) => [
    { name: `naming ${seed}`, steps: namingWalk(new Chance(seed), versions) },
    { name: `config ${seed}`, steps: configWalk(new Chance(seed), versions) },
    { name: `refusals ${seed}`, steps: refusals(seed, versions), independent: true },
  ]);
  return [...seeded, ...stories(versions)];
}
