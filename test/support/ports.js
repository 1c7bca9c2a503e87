import { randomInt } from "node:crypto";
import { checkFree } from "#src/node/ports.js";

/*
 * A port that is free may belong to a node that a test has stopped, or has yet to start. So no port is
 * handed out twice, and each job of test/main.js has its own: those that leave its remainder, or the next,
 * on division by `STRIDE`. A node's other ports are 1000 and 1001 above its first, and 1000 leaves none.
 */
const STRIDE = 8;
const REMAINDER = (2 * Number(process.env.TEST_JOB ?? 0)) % STRIDE;
const [FROM, TO] = [10_104, 31_000];
const given = new Set();

/** A node's HTTP port. Its gRPC and cluster ports are free too. */
export async function freePort() {
  for (;;) {
    const port = randomInt(FROM / STRIDE, TO / STRIDE) * STRIDE + REMAINDER;
    if (given.has(port) || given.has(port + 1000)) continue;
    given.add(port).add(port + 1000);
    try {
      await checkFree("127.0.0.1", { HTTP: port, gRPC: port + 1000, peers: port + 1001 });
      return port;
    } catch (error) {
      if (error.code !== "cannot-start") throw error;
    }
  }
}

export function freePorts(count) {
  return Promise.all(Array.from({ length: count }, freePort));
}
