import type { Credentials } from "../../peers/handshake.js";
import type { Settings } from "../settings/resolve.js";

/** What this node proves itself with to its peers. */
export function peerSecurity(settings: Settings): Pick<Credentials, "secrets" | "tls"> {
  const secrets = [settings.clusterSecret, settings.previousClusterSecret].filter((one) => one !== undefined);
  return { secrets, tls: settings.tls.cluster };
}
