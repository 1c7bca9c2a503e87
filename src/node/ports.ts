import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { ServerError } from "../base/errors.js";
import { CLUSTER_PORT_OFFSET, GRPC_PORT_OFFSET } from "../model/ports.js";
import { listen } from "../runtime/listen.js";

export interface Ports {
  port: number;
  grpcPort: number;
  clusterPort: number;
}

interface WantedPorts {
  port: number;
  grpcPort?: number | undefined;
  clusterPort?: number | undefined;
}

/**
 * Above 10080, which `fetch` and browsers refuse, and below the range that systems give to outgoing
 * connections, so that none takes a port before we do.
 */
const FREE_PORTS = { from: 10_100, to: 31_000 };
const ATTEMPTS = 50;
const HIGHEST_PORT = 65_535;

function around(port: number, wanted: WantedPorts): Ports {
  return {
    port,
    grpcPort: wanted.grpcPort ?? port + GRPC_PORT_OFFSET,
    clusterPort: wanted.clusterPort ?? port + CLUSTER_PORT_OFFSET,
  };
}

export async function checkFree(host: string, portsByPurpose: Record<string, number>): Promise<void> {
  for (const [purpose, port] of Object.entries(portsByPurpose)) {
    const probe = createServer((socket) => socket.destroy());
    await listen(probe, purpose, host, port);
    await once(probe.close(), "close");
  }
}

/** Port 0 picks a free set, since stock SDKs need the gRPC port to be exactly 1000 above. */
export async function choosePorts(host: string, wanted: WantedPorts): Promise<Ports> {
  for (let attempt = 1; wanted.port === 0; attempt++) {
    const ports = around(randomInt(FREE_PORTS.from, FREE_PORTS.to), wanted);
    try {
      await checkFree(host, { HTTP: ports.port, gRPC: ports.grpcPort, peers: ports.clusterPort });
      return ports;
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
    }
  }
  const ports = around(wanted.port, wanted);
  if (Math.max(ports.grpcPort, ports.clusterPort) > HIGHEST_PORT) {
    throw new ServerError(
      "cannot-start",
      `--port ${wanted.port} leaves no room for the ports 1000 and 1001 above it`,
    );
  }
  if (new Set(Object.values(ports)).size < 3) {
    throw new ServerError(
      "cannot-start",
      `--port, --grpc-port and --cluster-port must differ, but are ${Object.values(ports).join(", ")}`,
    );
  }
  // Found out before any thread starts, a busy port leaves the data directory untouched.
  await checkFree(host, { HTTP: ports.port, gRPC: ports.grpcPort });
  return ports;
}

/** The HTTP ports of several free sets, no two of which share a port. */
export async function choosePortSets(host: string, count: number): Promise<number[]> {
  const sets: Ports[] = [];
  while (sets.length < count) {
    const ports = await choosePorts(host, { port: 0 });
    const taken = sets.flatMap((set) => Object.values(set));
    if (!Object.values(ports).some((port) => taken.includes(port))) sets.push(ports);
  }
  return sets.map(({ port }) => port);
}
