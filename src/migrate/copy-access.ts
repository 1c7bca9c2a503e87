import { compare } from "bcryptjs";
import type { Fields } from "../client/admin/http.js";
import { forEachAtOnce } from "../client/waiting.js";
import { ADMIN_ROLE, BCRYPT_HASH, FIRST_ADMIN, type Permission } from "../model/access.js";
import { resourceParts } from "../model/access-grants.js";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import { wildcardMatcher } from "../model/wildcard.js";
import { hasStatus, type Site } from "./site.js";
import type { Kind, Pass, State } from "./tally.js";
import type { UserExport } from "./user-export.js";

const AT_ONCE = 8;
const PAGE_SIZE = 500;
/** A dot inside a name is meant as a dot. */
const REGULAR_EXPRESSION = /[\\^$|?+()[\]{}]|(?:^|[:/])\.\*/;

interface Accounts {
  users: { username: string; password?: string }[];
  roles: { role: string; username: string }[];
  permissions: Permission[];
}

const roleText = ({ role, username }: Accounts["roles"][number]): string => `${role} of ${username}`;
const permissionText = ({ role, resource, action }: Permission): string =>
  `${action} on ${resource} for ${role}`;

async function accountsOf(site: Site): Promise<Accounts> {
  const list = async <Item>(kind: string): Promise<Item[]> => {
    const items = await site.list(
      site.hasV3 ? `GET /v3/auth/${kind}/list` : `GET /v1/auth/${kind}s`,
      { search: "accurate", username: "", role: "" },
      PAGE_SIZE,
      (item: Item) => [JSON.stringify(item), item],
    );
    return [...items.values()];
  };
  return { users: await list("user"), roles: await list("role"), permissions: await list("permission") };
}

/** Why the same text would grant something else on Muster, if it would. */
function mistranslation(source: Site, { resource }: Permission): string | undefined {
  if (source.isMuster) return undefined;
  if (REGULAR_EXPRESSION.test(resource))
    return "it is a regular expression, and on Muster only * is special: grant each name by itself";
  // Before version 3, Nacos matches the default namespace as "".
  const isNamespace = wildcardMatcher(resourceParts(resource)?.[0] ?? "");
  if (!source.hasV3 && !resource.startsWith(":") && isNamespace(DEFAULT_NAMESPACE) && !isNamespace(""))
    return "on Muster it would also cover the default namespace: if that is meant, grant it there";
  return undefined;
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

/** Each user's password hash, where it is known. An export may be old, so what the source lists counts first. */
function hashesOf(
  { tally }: Pass,
  listed: Accounts["users"],
  file: UserExport | undefined,
): Map<string, string | undefined> {
  const hashes = new Map(
    listed.map(({ username, password = "" }) => [username, BCRYPT_HASH.exec(password)?.[0]]),
  );
  for (const [username, passwordHash] of file?.hashes ?? []) {
    if (listed.length === 0 || hashes.has(username))
      hashes.set(username, hashes.get(username) ?? passwordHash);
    else tally.notes.push(`user ${username} is in the export but no longer on the source, and is left out`);
  }
  for (const { username, reason } of file?.unusable ?? []) {
    hashes.delete(username);
    tally.record("user", username, "failed", reason);
  }
  return hashes;
}

function extras<Item>(held: Item[], originals: Item[], textOf: (item: Item) => string): Item[] {
  const known = new Set(originals.map(textOf));
  return held.filter((item) => !known.has(textOf(item)));
}

/** Users, their roles and the roles' permissions, in the order in which each needs the one before. */
export async function bringAccess(pass: Pass, file: UserExport | undefined): Promise<void> {
  const { source, target, tally } = pass;
  const { users, permissions, ...original } = await sourceAccounts(pass);
  const hashes = hashesOf(pass, users, file);
  await noteAdministrator(pass, hashes.get(FIRST_ADMIN));
  hashes.delete(FIRST_ADMIN);
  const roles = original.roles.filter(
    ({ role, username }) => role !== ADMIN_ROLE || username !== FIRST_ADMIN,
  );
  if (users.length + hashes.size === 0) return;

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
  /** The target's users of these names are known to be the source's. Namesakes must not be given their rights. */
  const proven = new Set([FIRST_ADMIN]);
  await forEachAtOnce(hashes, AT_ONCE, ([username, passwordHash]) =>
    tally.guard("user", username, async () => {
      if (!passwordHash) {
        const reason = "the source does not show its password hash";
        if (heldUsers.has(username)) tally.notes.push(`user ${username} was not compared: ${reason}`);
        else
          tally.record(
            "user",
            username,
            "failed",
            `${reason}: give an export of the users table with --users`,
          );
        return;
      }
      const fields = { username, passwordHash };
      const state = await target.call<State>("POST /v3/muster/user/compare", fields);
      if (state !== "differs") proven.add(username);
      await tally.bring("user", username, state, () =>
        target.call("POST /v3/muster/user/import", { ...fields, replace: state === "differs" }),
      );
    }),
  );

  const extraRoles = extras(held.roles, original.roles, roleText).filter(({ role }) => role !== ADMIN_ROLE);
  const extraPermissions = extras(held.permissions, permissions, permissionText);
  for (const { username } of extras(held.users, users, (user) => user.username))
    if (username !== FIRST_ADMIN && !hashes.has(username)) tally.noteExtra("user", username);
  for (const role of extraRoles) tally.noteExtra("role", roleText(role));
  for (const permission of extraPermissions) tally.noteExtra("permission", permissionText(permission));

  /** `widening` says why adding it would give somebody a right that neither side gives them. */
  const add = async (
    kind: "role" | "permission",
    name: string,
    has: Set<string>,
    fields: Fields,
    widening: string | false,
  ): Promise<void> => {
    if (widening && !has.has(name) && !tally.overwrite)
      return tally.record(kind, name, "failed", `${widening}; --overwrite adds it all the same`);
    await tally.bring(kind, name, has.has(name) ? "same" : "missing", () =>
      target.call(`POST /v3/auth/${kind}`, fields),
    );
  };
  const heldRoles = new Set(held.roles.map(roleText));
  const withOtherRights = new Set(extraPermissions.map(({ role }) => role));
  await forEachAtOnce(roles, AT_ONCE, async ({ role, username }) => {
    const name = roleText({ role, username });
    if (role === ADMIN_ROLE)
      return tally.record("role", name, "failed", `Muster's one administrator is ${FIRST_ADMIN}`);
    const widening =
      (heldUsers.has(username) && !proven.has(username) && "the target's user may be somebody else") ||
      (withOtherRights.has(role) && "the role has further permissions on the target");
    await add("role", name, heldRoles, { role, username }, widening);
  });
  const heldPermissions = new Set(held.permissions.map(permissionText));
  const withOtherUsers = new Set(extraRoles.map(({ role }) => role));
  await forEachAtOnce(permissions, AT_ONCE, async (permission) => {
    const { role, resource, action } = permission;
    const name = permissionText(permission);
    const reason = !heldPermissions.has(name) && mistranslation(source, permission);
    if (reason) return tally.record("permission", name, "failed", reason);
    const widening = withOtherUsers.has(role) && "the role has further users on the target";
    await add("permission", name, heldPermissions, { role, resource, action }, widening);
  });
}
