import type { PeerLinks, RaftInputs } from "../../model/raft-ports.js";
import type { Credentials, Identity } from "../../peers/handshake.js";
import { PeerListener } from "../../peers/listener.js";
import { PeerNetwork } from "../../peers/network.js";
import type { HostContext } from "./host.js";

const PROTOCOL_VERSIONS = { oldest: 1, newest: 1 };
const RAFT_CHANNEL = "raft";

export interface Peers extends PeerLinks {
  /** Opens the cluster port. */
  listen(): Promise<void>;
  close(): Promise<void>;
}

export function createPeers(
  { world: { clock, log }, settings }: HostContext,
  secret: string,
  node: { identity(): Identity; inputs(): RaftInputs },
): Peers {
  const credentials = (): Credentials => ({
    identity: node.identity(),
    secrets: [secret],
    versions: PROTOCOL_VERSIONS,
  });
  const network = new PeerNetwork({
    channel: RAFT_CHANNEL,
    credentials,
    clock,
    log,
    onMessage: (message) => node.inputs().receive(message),
    onLink(address, up): void {
      if (!up) node.inputs().linkClosed(address);
    },
  });
  let listener: PeerListener | undefined;
  return {
    send: (address, message) => network.send(address, message),
    async listen(): Promise<void> {
      const { host, clusterPort: port } = settings;
      const channels = { [RAFT_CHANNEL]: network.accept.bind(network) };
      listener = await PeerListener.open({ host, port, credentials, channels, log });
    },
    async close(): Promise<void> {
      network.close();
      await listener?.close();
    },
  };
}
