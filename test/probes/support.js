import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";

export const QUICK_CHECKS = { healthChecks: "on", healthCheckIntervalMs: 50 };

/** A mock instance on loopback. With a handler it speaks HTTP; without, it accepts and stays silent. */
export async function startTarget(handler, port = 0) {
  const server = handler ? createHttpServer(handler) : createServer((socket) => socket.resume());
  const sockets = new Set();
  const target = {
    connections: 0,
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  server.on("connection", (socket) => {
    target.connections++;
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  });
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  return Object.assign(target, { ip: "127.0.0.1", port: server.address().port });
}

export function registerPersistent(connection, serviceName, { ip, port }) {
  const instance = { ip, port, ephemeral: false };
  return connection.request("PersistentInstanceRequest", { serviceName, type: "registerInstance", instance });
}

/** Whether each instance is listed as healthy, by port. */
export async function healthOf(connection, serviceName) {
  const { serviceInfo } = await connection.request("ServiceQueryRequest", { serviceName });
  return Object.fromEntries(serviceInfo.hosts.map(({ port, healthy }) => [port, healthy]));
}
