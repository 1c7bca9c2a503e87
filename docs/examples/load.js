// node docs/examples/load.js 127.0.0.1:8848
import { formatResult, parseThreshold, runLoad } from "muster-registry/load";

const result = await runLoad({
  workload: import.meta.resolve("./workloads/read-own-write.js"),
  addresses: [process.argv[2]],
  duration: 0.5,
  warmup: 0,
});

console.log(formatResult(result));
const miss = parseThreshold("throttled<=0")(result);
if (miss) console.error(miss);
if (miss || result.problems.length > 0) process.exitCode = 1;
