import { compare } from "bcryptjs";
import type { Fields } from "../client/admin/http.js";
import { ADMIN_ROLE, BCRYPT_HASH, FIRST_ADMIN, type Permission } from "../model/access.js";
import { hasStatus, type Site } from "./site.js";
import type { Kind, Pass, State } from "./tally.js";
import type { UserExport } from "./user-export.js";
import { forEachAtOnce } from "./work.js";

const AT_ONCE = 8;
const PAGE_SIZE = 500;

interface Accounts {
  users: { username: string; password?: string }[];
  roles: { role: string; username: string }[];
  permissions: Permission[];
}

async function accountsOf(site: Site): Promise<Accounts> {
  const list = <Item>(kind: string): Promise<Item[]> =>
    site.allPages(
      site.hasV3 ? `GET /v3/auth/${kind}/list` : `GET /v1/auth/${kind}s`,
      { search: "accurate", username: "", role: "" },
      PAGE_SIZE,
    );
  return { users: await list("user"), roles: await list("role"), permissions: await list("permission") };
}

async function sourceAccounts({ source, tally }: Pass): Promise<Accounts> {
  try {
    // Nacos has had users since 1.2.
    if (source.isSince("1.2")) return await accountsOf(source);
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    const { message } = error as Error;
    if (!message.includes("there are no users yet"))
      tally.record("user", "all, with their roles", "failed", message);
  }
  return { users: [], roles: [], permissions: [] };
}

/** Replacing the administrator's password would lock out this very command, and might bring in Nacos's default. */
async function noteAdministrator({ target, tally }: Pass, passwordHash: string | undefined): Promise<void> {
  const { username, password } = target.options;
  if (username !== FIRST_ADMIN || !password || !passwordHash || (await compare(password, passwordHash)))
    return;
  tally.notes.push(
    `user ${FIRST_ADMIN} keeps its Muster password, which is not the one that it has on the source`,
  );
}

/** Each user's password hash, where it is known. Most versions of Nacos list them; an export's count first. */
function hashesOf(
  { tally }: Pass,
  listed: Accounts["users"],
  file: UserExport | undefined,
): Map<string, string | undefined> {
  const hashes = new Map(
    listed.map(({ username, password = "" }) => [username, BCRYPT_HASH.exec(password)?.[0]]),
  );
  for (const [username, passwordHash] of file?.hashes ?? []) hashes.set(username, passwordHash);
  for (const { username, reason } of file?.unusable ?? []) {
    hashes.delete(username);
    tally.record("user", username, "failed", reason);
  }
  return hashes;
}

/** Users, their roles and the roles' permissions, in the order in which each needs the one before. */
export async function bringAccess(pass: Pass, file: UserExport | undefined): Promise<void> {
  const { target, tally } = pass;
  const { users, permissions, ...original } = await sourceAccounts(pass);
  const hashes = hashesOf(pass, users, file);
  await noteAdministrator(pass, hashes.get(FIRST_ADMIN));
  hashes.delete(FIRST_ADMIN);
  const roles = original.roles.filter(
    ({ role, username }) => role !== ADMIN_ROLE || username !== FIRST_ADMIN,
  );
  const roleText = ({ role, username }: Accounts["roles"][number]): string => `${role} of ${username}`;
  const permissionText = ({ role, resource, action }: Permission): string =>
    `${action} on ${resource} for ${role}`;
  if (hashes.size + roles.length + permissions.length === 0) return;

  let held: Accounts;
  try {
    held = await accountsOf(target);
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const names = {
      user: hashes.keys(),
      role: roles.map(roleText),
      permission: permissions.map(permissionText),
    };
    for (const [kind, all] of Object.entries(names))
      for (const name of all) tally.record(kind as Kind, name, "failed", (error as Error).message);
    return;
  }

  const heldUsers = new Set(held.users.map(({ username }) => username));
  /** Their namesakes on the target may be other people, who must not be given their rights. */
  const strangers = new Set<string>();
  await forEachAtOnce(hashes, AT_ONCE, ([username, passwordHash]) =>
    tally.guard("user", username, async () => {
      if (!passwordHash) {
        const reason =
          "the source does not show its password hash: give an export of the users table with --users";
        return tally.record("user", username, heldUsers.has(username) ? "same" : "failed", reason);
      }
      const fields = { username, passwordHash };
      const state = await target.call<State>("POST /v3/muster/user/compare", fields);
      if (state === "differs" && !tally.overwrite) strangers.add(username);
      await tally.bring("user", username, state, () =>
        target.call("POST /v3/muster/user/import", { ...fields, replace: state === "differs" }),
      );
    }),
  );

  const add = (kind: "role" | "permission", name: string, has: Set<string>, fields: Fields): Promise<void> =>
    tally.bring(kind, name, has.has(name) ? "same" : "missing", () =>
      target.call(`POST /v3/auth/${kind}`, fields),
    );
  const heldRoles = new Set(held.roles.map(roleText));
  await forEachAtOnce(roles, AT_ONCE, async ({ role, username }) => {
    const name = roleText({ role, username });
    if (role === ADMIN_ROLE)
      tally.record("role", name, "failed", `Muster's one administrator is ${FIRST_ADMIN}`);
    else if (strangers.has(username) && !heldRoles.has(name))
      tally.record("role", name, "failed", "the user has another password on the target");
    else await add("role", name, heldRoles, { role, username });
  });
  const heldPermissions = new Set(held.permissions.map(permissionText));
  await forEachAtOnce(permissions, AT_ONCE, ({ role, resource, action }) =>
    add("permission", permissionText({ role, resource, action }), heldPermissions, {
      role,
      resource,
      action,
    }),
  );
}
