const MB = 1e6;

/** The log's segments are removed whole, so a shorter run would take one's filling for growth. */
export const LEAST_SECONDS = 1200;

const lowest = (values) => Math.min(...values);
const highest = (values) => Math.max(...values);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A heap is judged by its troughs, where garbage is least, and a disk by its peaks. */
const RULES = {
  heap: { level: lowest, share: 0.1, slack: 2 * MB, unit: MB },
  resident: { level: median, share: 0.05, slack: 10 * MB, unit: MB },
  disk: { level: highest, share: 0.05, slack: 5 * MB, unit: MB },
  descriptors: { level: median, share: 0, slack: 8, unit: 1 },
  connections: { level: median, share: 0, slack: 20, unit: 1 },
};

/**
 * Compares the last third of a run with the middle one; the first is for warming up. A sample is
 * `{ seconds, values }`, and the first word of a value's name picks its rule.
 */
export function judgeLevels(samples, seconds) {
  const names = new Set(samples.flatMap(({ values }) => Object.keys(values)));
  return [...names].map((name) => {
    const { level, share, slack, unit } = RULES[name.split(" ")[0]];
    const [first, middle, last] = [0, 1, 2].map((third) => {
      const within = samples.filter(
        (one) => Math.floor((3 * one.seconds) / seconds) === third && name in one.values,
      );
      return within.length > 0 ? level(within.map(({ values }) => values[name])) : Number.NaN;
    });
    const allowed = middle * (1 + share) + slack;
    const shown = (value) => Math.round((10 * value) / unit) / 10;
    return {
      name: unit === MB ? `${name}, MB` : name,
      first: shown(first),
      middle: shown(middle),
      last: shown(last),
      allowed: shown(allowed),
      isLevel: last <= allowed,
    };
  });
}
