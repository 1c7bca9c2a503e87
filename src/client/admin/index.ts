import { ClusterAdmin } from "./cluster.js";
import { AdminHttp, type AdminOptions } from "./http.js";

export type { ClusterStatus, MemberStatus, NodeReport, NodeState } from "../../model/cluster-status.js";
export { AdminError, type AdminOptions } from "./http.js";

/** A node's administration API, by area. An area is a class over `AdminHttp`, in a file of its own. */
export class AdminClient {
  readonly cluster: ClusterAdmin;

  constructor(options: AdminOptions) {
    const http = new AdminHttp(options);
    this.cluster = new ClusterAdmin(http);
  }
}
