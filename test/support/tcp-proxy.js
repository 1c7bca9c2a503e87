import { once } from "node:events";
import net from "node:net";

/**
 * Forwards a loopback port to another. `filter(connection, direction, bytes)` returns what to pass on,
 * or nothing to swallow it. `connection` is an object of its own for each one, with `cut()`, and with
 * `abandon()`, which closes the client's side alone. Setting the proxy's `targetPort` redirects new connections.
 */
export async function startProxy({
  port = 0,
  targetPort,
  filter = (_connection, _direction, bytes) => bytes,
}) {
  const connections = new Set();
  const server = net.createServer({ noDelay: true }, (client) => {
    const target = net.connect({ host: "127.0.0.1", port: proxy.targetPort, noDelay: true });
    const connection = {
      cut() {
        client.destroy();
        target.destroy();
        connections.delete(connection);
      },
      abandon() {
        client
          .removeAllListeners()
          .on("error", () => {})
          .destroy();
      },
    };
    connections.add(connection);
    for (const [from, to, direction] of [
      [client, target, "request"],
      [target, client, "response"],
    ]) {
      from.on("data", (bytes) => {
        const passed = filter(connection, direction, bytes);
        if (passed) to.write(passed);
      });
      from.on("error", connection.cut).on("close", connection.cut);
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const proxy = {
    targetPort,
    port: server.address().port,
    connections,
    close() {
      for (const connection of connections) connection.cut();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  return proxy;
}
