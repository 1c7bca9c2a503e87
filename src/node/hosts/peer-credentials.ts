import { PROTOCOL_VERSIONS } from "../../model/peer.js";
import type { Credentials } from "../../peers/handshake.js";
import type { Settings } from "../settings/resolve.js";

/** What this node proves itself with to its peers. */
export function peerCredentials(settings: Settings): Omit<Credentials, "identity"> {
  const secrets = [settings.clusterSecret, settings.previousClusterSecret].filter((one) => one !== undefined);
  return { secrets, tls: settings.tls.cluster, versions: PROTOCOL_VERSIONS };
}
