import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { serveShard } from "../src/load/shard-thread.js";

serveShard(parentPort as MessagePort, workerData);
