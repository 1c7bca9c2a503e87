import type { EventPage, EventQuery, InstanceStory } from "../../model/events.js";
import type { AdminHttp } from "./http.js";

const PATH = "/v3/muster/events";

export class EventsAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** One page of what the caller may read, from every node that answers. */
  list({ types, ...query }: EventQuery = {}): Promise<EventPage> {
    return this.http.call(`GET ${PATH}`, { ...query, types: types?.join() });
  }

  why(
    { namespace, group, name }: { namespace?: string; group?: string; name: string },
    { ip, port }: { ip: string; port: number },
  ): Promise<InstanceStory> {
    return this.http.call(`GET ${PATH}/why`, { namespace, group, service: name, ip, port });
  }
}
