import { integer, setting } from "./setting.js";

export const EVENT_SETTINGS = {
  eventsMb: setting({
    description: "Disk space for this node's history of events and its audit trail; 0 records nothing",
    kind: integer("MiB", 0, 8192),
    default: 256,
  }),
  eventsDays: setting({
    description: "Days for which events are kept, if they fit",
    kind: integer("days", 1, 3650),
    default: 14,
  }),
  auditDays: setting({
    description: "Days for which the audit trail is kept, if it fits",
    kind: integer("days", 1, 3650),
    default: 180,
  }),
};
