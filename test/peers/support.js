import { PeerListener } from "#src/peers/listener.js";

export const SECRET = "a secret that only this test knows";

export function credentials(nodeId, { clusterId = "blue", secrets = [SECRET], versions } = {}) {
  return {
    identity: { nodeId, clusterId, address: `${nodeId}.test:8848` },
    secrets,
    versions: versions ?? { oldest: 1, newest: 1 },
  };
}

export function recordingLog() {
  const lines = [];
  const record = (fields, message) => lines.push(`${message} ${JSON.stringify(fields)}`);
  return { lines, debug() {}, info: record, warn: record, error: record };
}

/** Runs `body` against a cluster port of node "b" whose channel "echo" sends every message back. */
export async function withEchoPort(options, body) {
  const port = { log: recordingLog(), links: [], received: [], endings: [] };
  const listener = await PeerListener.open({
    host: "127.0.0.1",
    port: 0,
    credentials: () => credentials("b", options),
    log: port.log,
    channels: {
      async echo(link) {
        port.links.push(link);
        const ending = await link.receive((message) => {
          port.received.push(message);
          link.send(message);
        });
        port.endings.push(ending);
      },
    },
  });
  try {
    await body({ ...port, port: listener.port, endpoint: `127.0.0.1:${listener.port}` });
  } finally {
    await listener.close();
  }
}
