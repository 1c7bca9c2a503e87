import type { ClusterStatus } from "../../model/cluster-status.js";
import type { NodeFigures } from "../../model/console-views.js";
import type { AdminHttp } from "./http.js";

const PATH = "/v3/muster/cluster";

/** A `node` is a member's id or its advertised address. */
export class ClusterAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** As the node that is asked sees it. Works without a leader. */
  status(): Promise<ClusterStatus> {
    return this.http.call(`GET ${PATH}`);
  }

  /** Of the node that is asked. Needs no login. */
  async about(): Promise<{ version: string; demandsLogin: boolean }> {
    const state = await this.http.call<{ version: string; auth_enabled: string }>("GET /v3/admin/core/state");
    return { version: state.version, demandsLogin: state.auth_enabled === "true" };
  }

  /** Of each member that answers. */
  figures(): Promise<NodeFigures[]> {
    return this.http.call(`GET ${PATH}/figures`);
  }

  /** Resolves once the empty node there is a learner. It votes when it has caught up. */
  async add(address: string): Promise<void> {
    await this.http.call(`POST ${PATH}/members`, { address });
  }

  /** Does not move the node's clients: drain it first. */
  async remove(node: string): Promise<void> {
    await this.http.call(`DELETE ${PATH}/members`, { node });
  }

  /** Resolves once the drain has begun or ended. `status` shows the connections that are left. */
  async setDraining(node: string, draining: boolean): Promise<void> {
    await this.http.call(`PUT ${PATH}/drain`, { node, draining });
  }

  /** Without a node, to the best placed voter. */
  async transferLeader(node?: string): Promise<void> {
    await this.http.call(`PUT ${PATH}/leader`, { node });
  }

  /** Resolves to the feature level now in force. Releases below it can no longer run in this cluster. */
  finishUpgrade(): Promise<number> {
    return this.http.call(`PUT ${PATH}/feature-level`);
  }

  /** For the node that is asked, until it stops. */
  async setStaleReads(allowed: boolean): Promise<void> {
    await this.http.call(`PUT ${PATH}/stale-reads`, { allowed });
  }
}
