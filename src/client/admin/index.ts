import { AccessAdmin } from "./access.js";
import { ClusterAdmin } from "./cluster.js";
import { ConfigsAdmin } from "./configs.js";
import { EventsAdmin } from "./events.js";
import { AdminHttp, type AdminOptions } from "./http.js";
import { IncidentsAdmin } from "./incidents.js";
import { NamespacesAdmin } from "./namespaces.js";
import { ServicesAdmin } from "./services.js";

export type { ClusterStatus, MemberStatus, NodeReport, NodeState } from "../../model/cluster-status.js";
export type * from "../../model/diagnostics.js";
export type * from "../../model/events.js";
export { AdminError, type AdminOptions, type Session } from "./http.js";

/** A node's administration API, by area. An area is a class over `AdminHttp`, in a file of its own. */
export class AdminClient {
  readonly access: AccessAdmin;
  readonly cluster: ClusterAdmin;
  readonly configs: ConfigsAdmin;
  readonly events: EventsAdmin;
  readonly incidents: IncidentsAdmin;
  readonly namespaces: NamespacesAdmin;
  readonly services: ServicesAdmin;

  constructor(options: AdminOptions) {
    const http = new AdminHttp(options);
    this.access = new AccessAdmin(http);
    this.cluster = new ClusterAdmin(http);
    this.configs = new ConfigsAdmin(http);
    this.events = new EventsAdmin(http);
    this.incidents = new IncidentsAdmin(http);
    this.namespaces = new NamespacesAdmin(http);
    this.services = new ServicesAdmin(http);
  }
}
