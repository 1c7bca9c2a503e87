import { AdminClient } from "#src/client/admin/index.js";
import { ADMIN_PASSWORD } from "../access/support.js";
import { musterWith } from "../backup/support.js";

export const at = (port) => ({ ip: "127.0.0.1", port });

export const adminAt = ({ address }, username = "nacos", password = ADMIN_PASSWORD) =>
  new AdminClient({ address, username, password });

/** Follows `next` to the end. */
export async function allEvents({ events }, query) {
  const all = [];
  let cursor;
  do {
    const page = await events.list({ ...query, cursor });
    all.push(...page.events);
    cursor = page.next ?? undefined;
  } while (cursor);
  return all;
}

/** Runs a command against a node. The promise has the process as `child`. */
export const musterAt = ({ address }, line, env = {}) =>
  musterWith({ MUSTER_ADDRESS: address, ...env }, ...line.split(" "));
