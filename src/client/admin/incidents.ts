import type { LogLevel } from "../../base/log.js";
import type { Diagnostics, NodeLogLevel } from "../../model/diagnostics.js";
import type { AdminHttp } from "./http.js";

const OURS = "/v3/muster";
const SWITCHES = "/v3/admin/ns/ops/switches";

export class IncidentsAdmin {
  constructor(private readonly http: AdminHttp) {}

  logLevels(): Promise<NodeLogLevel[]> {
    return this.http.call(`GET ${OURS}/log-level`);
  }

  /** Without a node, for all. After `forSeconds`, a node goes back to the level that it was started with. */
  setLogLevel(level: LogLevel, node?: string, forSeconds?: number): Promise<NodeLogLevel[]> {
    return this.http.call(`PUT ${OURS}/log-level`, { level, node, forSeconds });
  }

  /** Its instances stay for the grace period, unless `unlist` is set. Resolves to the address of its node. */
  disconnect(clientId: string, { unlist }: { unlist?: boolean } = {}): Promise<string> {
    return this.http.call(`DELETE ${OURS}/connections`, { clientId, unlist });
  }

  async expiryPaused(): Promise<boolean> {
    return !(await this.http.call<{ expireInstance: boolean }>(`GET ${SWITCHES}`)).expireInstance;
  }

  /** For the whole cluster, and through restarts. Needs a leader. */
  async setExpiryPaused(paused: boolean): Promise<void> {
    await this.http.call(`PUT ${SWITCHES}`, { entry: "expireInstance", value: !paused });
  }

  diagnostics(): Promise<Diagnostics> {
    return this.http.call(`GET ${OURS}/diagnostics`);
  }
}
