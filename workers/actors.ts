import { workerData } from "node:worker_threads";
import { runWorker } from "../src/node/run-worker.js";

runWorker(workerData);
