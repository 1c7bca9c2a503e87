import { pathToFileURL } from "node:url";
import type { Workload } from "../workload.js";
import { configPublish, configRead } from "./config.js";
import { httpBeat, httpConfigRead, httpList, httpRegister } from "./http.js";
import { capacity, laneRegister, query, register, registerPersistent } from "./naming.js";
import { configFanOut, fanOut, laneFanOut, push } from "./push.js";
import { storm } from "./storm.js";

export const WORKLOADS = new Map<string, Workload>([
  ["register", register],
  ["register-persistent", registerPersistent],
  ["query", query],
  ["capacity", capacity],
  ["push", push],
  ["fan-out", fanOut],
  ["lane-register", laneRegister],
  ["lane-fan-out", laneFanOut],
  ["storm", storm],
  ["config-read", configRead],
  ["config-publish", configPublish],
  ["config-fan-out", configFanOut],
  ["http-register", httpRegister],
  ["http-beat", httpBeat],
  ["http-list", httpList],
  ["http-config-read", httpConfigRead],
]);

export async function findWorkload(name: string): Promise<Workload> {
  if (/^file:|\.[cm]?js$/.test(name)) {
    const url = name.startsWith("file:") ? name : pathToFileURL(name).href;
    const { default: own } = await import(url).catch((cause: Error): never => {
      throw new Error(`could not load ${name}: ${cause.message}`, { cause });
    });
    if (typeof own?.prepare !== "function")
      throw new TypeError(`${name} has no default export with prepare()`);
    return own;
  }
  const workload = WORKLOADS.get(name);
  if (workload) return workload;
  throw new RangeError(
    `there is no workload ${JSON.stringify(name)}; choose from ${[...WORKLOADS.keys()].join(", ")}`,
  );
}
