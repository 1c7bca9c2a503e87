import { parentPort, workerData } from "node:worker_threads";
import { runWorker } from "../src/node/run-worker.js";

parentPort?.once("message", () => process.exit());
runWorker(workerData);
