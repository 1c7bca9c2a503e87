import { z } from "zod";
import { generateKey } from "../access/keys.js";
import { permissionKey } from "../access/machine.js";
import { ServerError } from "../base/errors.js";
import {
  type AccessCommand,
  type AccessResult,
  ADMIN_ROLE,
  ADMINISTER,
  type Claim,
  INSPECT,
  MAX_PASSWORD_BYTES,
  type RefusedCaller,
} from "../model/access.js";
import { resourceParts } from "../model/access-grants.js";
import { wildcardMatcher } from "../model/wildcard.js";
import { PASSWORDS, refusalsAddress } from "../runtime/protocols/access.js";
import { LONGEST_USERNAME } from "./access.js";
import { refusalKey } from "./access-refusals.js";
import { flag, nothing, text, unsetAs } from "./fields.js";
import { acceptorThreadsOf, gather, type NodeQuestion } from "./node-questions.js";
import { type Operation, operation } from "./operation.js";
import type { Services } from "./services.js";

/* Logging in, and the users, roles and permissions. */

/** How often an SDK that was given a password asks a node without users whether it needs one by now. */
const UNNEEDED_TOKEN_SECONDS = 60;

/** Also keeps out a byte-order mark and half a surrogate pair, which not every node would decode alike. */
function printable(maxLength: number): z.ZodString {
  return text(maxLength).regex(/^[^\p{C}]*$/u, "may not hold control characters");
}

export const accountName = printable(LONGEST_USERNAME).min(1);
const password = z
  .string()
  .min(1)
  .refine(
    (given) => Buffer.byteLength(given) <= MAX_PASSWORD_BYTES,
    `is longer than ${MAX_PASSWORD_BYTES} bytes`,
  );
const ordinaryRole = accountName.refine((role) => role !== ADMIN_ROLE, `may not be ${ADMIN_ROLE}`);
const permission = z.object({
  role: ordinaryRole,
  resource: printable(1024).refine(
    resourceParts,
    "must be like namespace:group:config/name, with * for any text",
  ),
  action: z.enum(["r", "w", "rw"], 'must be "r", "w" or "rw"'),
});
const search = z.object({
  username: unsetAs(text(256), ""),
  role: unsetAs(text(256), ""),
  blur: flag,
});

function matcher(wanted: string, blur: boolean): (name: string) => boolean {
  return blur || wanted === "" ? wildcardMatcher(`*${wanted}*`) : (name) => name === wanted;
}

export async function commit({ consensus }: Services, command: AccessCommand): Promise<void> {
  const refusal = await consensus.propose<AccessResult>("access", command);
  if (refusal) throw ServerError.from(refusal);
}

function hashOf({ office }: Services, given: string): Promise<string> {
  return office.mailbox(PASSWORDS).ask("hash", given);
}

/** Needs an administrator even with login off, or a stranger could leave a user behind for when it is on. */
export function forAdministrators<Input, Output>(
  claim: Claim,
  name: string,
  input: z.ZodType<Input>,
  handle: (input: Input, services: Services) => Promise<Output>,
): Operation<Input, Output> {
  return operation({
    name,
    input,
    alwaysGuarded: true,
    claims: () => [claim],
    handle: (given, _caller, services) => handle(given, services),
  });
}

/**
 * The Java SDK renews in the last fifteenth of the time, but looks only every five seconds, and after one
 * refusal does not log in for a minute. So a short token is announced as shorter than it is.
 */
function announcedTtl(seconds: number): number {
  return seconds >= 150 ? seconds : Math.max(1, seconds - 10);
}

export const logIn = operation({
  name: "user.login",
  input: z.object({ username: z.string(), password: z.string() }),
  claims: "public",
  vital: true,
  whileUnready: true,
  async handle(credentials, caller, { access }) {
    const { username } = credentials;
    // So that an old password buys no token on a node that has yet to hear of the new one.
    await access.directory.catchUp();
    if (access.settings.auth === "off" && access.directory.state.keys.length === 0)
      return { accessToken: "login-is-off", tokenTtl: UNNEEDED_TOKEN_SECONDS, globalAdmin: false, username };
    const principal = await access.identify(credentials, caller).catch((error: ServerError): never => {
      access.refuse(caller, { name: "user.login", alwaysGuarded: true }, error);
      throw error;
    });
    const accessToken = await access.issueToken(principal);
    return {
      accessToken,
      tokenTtl: announcedTtl(access.settings.tokenTtlSeconds),
      globalAdmin: principal.isAdmin,
      username,
    };
  },
});

export const createUser = forAdministrators(
  ADMINISTER,
  "user.create",
  z.object({ username: accountName, password }),
  async ({ username, password }, services) =>
    commit(services, { type: "create-user", username, passwordHash: await hashOf(services, password) }),
);

/** One's own, or as an administrator anybody's. */
export const setPassword = operation({
  name: "user.set-password",
  input: z.object({ username: accountName, newPassword: password }),
  alwaysGuarded: true,
  claims: ({ username }, { principal }) => (principal?.name === username ? [] : [ADMINISTER]),
  handle: async ({ username, newPassword }, _caller, services) =>
    commit(services, { type: "set-password", username, passwordHash: await hashOf(services, newPassword) }),
});

export const deleteUser = forAdministrators(
  ADMINISTER,
  "user.delete",
  z.object({ username: accountName }),
  (input, services) => commit(services, { type: "delete-user", ...input }),
);

export const addRole = forAdministrators(
  ADMINISTER,
  "role.add",
  z.object({ role: ordinaryRole, username: accountName }),
  (input, services) => commit(services, { type: "add-role", ...input }),
);

export const removeRole = forAdministrators(
  ADMINISTER,
  "role.remove",
  z.object({ role: accountName, username: unsetAs(accountName, undefined) }),
  (input, services) => commit(services, { type: "remove-role", ...input }),
);

export const addPermission = forAdministrators(ADMINISTER, "permission.add", permission, (input, services) =>
  commit(services, { type: "add-permission", ...input }),
);

export const removePermission = forAdministrators(
  ADMINISTER,
  "permission.remove",
  permission,
  (input, services) => commit(services, { type: "remove-permission", ...input }),
);

export const hasPermission = forAdministrators(
  INSPECT,
  "permission.has",
  permission,
  async (input, { access }) => (await access.directory.current()).permissions.has(permissionKey(input)),
);

export const listUsers = forAdministrators(INSPECT, "user.list", search, async (input, { access }) =>
  [...(await access.directory.current()).users.keys()].filter(matcher(input.username, input.blur)),
);

export const listRoles = forAdministrators(INSPECT, "role.list", search, async (input, { access }) => {
  const isUser = matcher(input.username, input.blur);
  const isRole = matcher(input.role, input.blur);
  return [...(await access.directory.current()).users.values()]
    .filter((user) => isUser(user.name))
    .flatMap((user) => user.roles.filter(isRole).map((role) => ({ role, username: user.name })));
});

export const listPermissions = forAdministrators(
  INSPECT,
  "permission.list",
  search,
  async (input, { access }) => {
    const isRole = matcher(input.role, input.blur);
    return [...(await access.directory.current()).permissions.values()].filter(({ role }) => isRole(role));
  },
);

/** Tokens of the old key last out their time, unless they are revoked. */
export const rotateKey = forAdministrators(
  ADMINISTER,
  "key.rotate",
  z.object({ revoke: flag }),
  ({ revoke }, services) =>
    commit(services, {
      type: "rotate-key",
      key: generateKey(),
      nowMs: services.clock.wallMs(),
      overlapMs: revoke ? 0 : services.access.settings.tokenTtlSeconds * 1000,
    }),
);

export const REFUSALS: NodeQuestion<null, RefusedCaller[]> = {
  name: "refusals",
  async answer(_nothing, services) {
    const lists = acceptorThreadsOf(services).map((thread) =>
      services.office.mailbox(refusalsAddress(thread)).ask("list", undefined),
    );
    return (await Promise.all(lists)).flat();
  },
};

/** From every node that answers, the latest first. */
export const listRefusals = forAdministrators(INSPECT, "refusal.list", nothing, async (_input, services) => {
  const merged = new Map<string, RefusedCaller>();
  for (const one of (await gather(services, REFUSALS, null)).sort((a, b) => b.lastAtMs - a.lastAtMs)) {
    const later = merged.get(refusalKey(one));
    merged.set(refusalKey(one), later ? { ...later, count: later.count + one.count } : one);
  }
  return [...merged.values()];
});
