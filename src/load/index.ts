export { htmlReport, type NamedResult } from "./html-report.js";
export { mergeResults, readResult } from "./merge.js";
export { formatResult } from "./report.js";
export type { Measurement, Result } from "./result.js";
export { type LoadOptions, type Phase, runLoad } from "./run.js";
export type { Shard } from "./shard.js";
export { parseThreshold, type Threshold } from "./thresholds.js";
export type { Lane, Load, Workload } from "./workload.js";
