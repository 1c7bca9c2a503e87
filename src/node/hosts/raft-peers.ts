import type { PeerLinks, RaftInputs } from "../../model/raft-ports.js";
import { answerCalls, CALL_CHANNEL } from "../../peers/calls.js";
import type { Credentials, Identity } from "../../peers/handshake.js";
import type { Link } from "../../peers/link.js";
import { PeerListener } from "../../peers/listener.js";
import { PeerNetwork } from "../../peers/network.js";
import { CALLS } from "../../runtime/protocols/distro.js";
import type { HostContext } from "./host.js";
import { peerCredentials } from "./peer-credentials.js";

const ENTRY_CHANNEL = "raft";
/** Has connections of its own, so that a heartbeat never waits behind a large entry. */
const CONTROL_CHANNEL = "raft-control";

export interface RaftPeers extends PeerLinks {
  /** Opens the cluster port. */
  listen(): Promise<void>;
  close(): Promise<void>;
}

export function createRaftPeers(
  { world: { clock, log, office }, settings }: HostContext,
  node: { identity(): Identity; inputs(): RaftInputs },
): RaftPeers {
  const credentials = (): Credentials => ({ identity: node.identity(), ...peerCredentials(settings) });
  const open = (channel: string): PeerNetwork =>
    new PeerNetwork({
      channel,
      credentials,
      clock,
      log,
      onMessage: (message) => node.inputs().receive(message),
      onLink(address, up): void {
        if (!up) node.inputs().linkClosed(address);
      },
    });
  const entries = open(ENTRY_CHANNEL);
  const control = open(CONTROL_CHANNEL);
  let listener: PeerListener | undefined;
  return {
    send: (address, message, urgent) => (urgent ? control : entries).send(address, message),
    async listen(): Promise<void> {
      const { host, clusterPort: port } = settings;
      const channels = {
        [ENTRY_CHANNEL]: entries.accept.bind(entries),
        [CONTROL_CHANNEL]: control.accept.bind(control),
        [CALL_CHANNEL]: (link: Link): void =>
          answerCalls(link, (call, done) => office.mailbox(CALLS).request("called", call, done)),
      };
      listener = await PeerListener.open({
        host,
        port,
        credentials,
        channels,
        log,
        tls: settings.tls.cluster,
      });
    },
    async close(): Promise<void> {
      entries.close();
      control.close();
      await listener?.close();
    },
  };
}
