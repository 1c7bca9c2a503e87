import type { NamespaceOverview } from "../../model/console-views.js";
import type { AdminHttp } from "./http.js";

const PATH = "/v3/admin/core/namespace";

export interface NamespaceSummary {
  /** The id, which is what clients are given. */
  namespace: string;
  namespaceShowName: string;
  namespaceDesc: string | null;
  configCount: number;
}

export class NamespacesAdmin {
  constructor(private readonly http: AdminHttp) {}

  list(): Promise<NamespaceSummary[]> {
    return this.http.call(`GET ${PATH}/list`);
  }

  /** As `list`, with those that hold only services, and with counts of services. */
  overview(): Promise<NamespaceOverview[]> {
    return this.http.call("GET /v3/muster/namespaces");
  }

  /** An empty id asks for a generated one. */
  async create(id: string, name: string = id, description?: string): Promise<void> {
    await this.http.call(`POST ${PATH}`, {
      namespaceId: id,
      namespaceName: name,
      namespaceDesc: description,
    });
  }

  async update(id: string, name: string, description: string): Promise<void> {
    await this.http.call(`PUT ${PATH}`, { namespaceId: id, namespaceName: name, namespaceDesc: description });
  }

  /** Its configs and services stay. */
  async remove(id: string): Promise<void> {
    await this.http.call(`DELETE ${PATH}`, { namespaceId: id });
  }
}
