import { text } from "node:stream/consumers";
import { Argument, Command } from "commander";
import { type AdminClient, AdminError } from "../client/admin/index.js";
import type { Permission } from "../model/access.js";
import { groupBy } from "../model/groups.js";
import { adminOf } from "./admin.js";
import { type Flags, printDone, printList, verb } from "./everyday.js";

/** Never from a flag, which other users of the host can see, nor from a terminal, which would show it. */
async function newPassword(): Promise<string> {
  const password = process.stdin.isTTY ? "" : (await text(process.stdin)).replace(/[\r\n]+$/, "");
  if (!password) throw new Error("give the new password on standard input, from a pipe or a file");
  return password;
}

async function list(flags: Flags): Promise<void> {
  const { access } = adminOf(flags);
  const [names, roles, permissions] = await Promise.all([
    access.users(),
    access.roles(),
    access.permissions(),
  ]);
  const rolesOf = groupBy(roles, ({ username }) => username);
  const granted = groupBy(permissions, ({ role }) => role);
  const users = names.map((username) => {
    const own = rolesOf.get(username)?.map(({ role }) => role) ?? [];
    return { username, roles: own, permissions: own.flatMap((role) => granted.get(role) ?? []) };
  });
  printList(flags, users, {
    USER: ({ username }) => username,
    ROLES: (user) => user.roles.join(" "),
    PERMISSIONS: (user) => user.permissions.map(({ resource, action }) => `${resource}=${action}`).join(" "),
  });
}

/** The server answers "ok" to revoking `w` from a role that was granted `rw`, and which can then still write. */
async function requireGranted(
  access: AdminClient["access"],
  { role, resource, action }: Permission,
): Promise<void> {
  const own = (await access.permissions()).filter((held) => held.role === role);
  if (own.some((held) => held.resource === resource && held.action === action)) return;
  const listed = own.map((held) => `${held.action} on ${held.resource}`).join(", ");
  throw AdminError.notFound(
    `${role} was not granted ${action} on ${resource}; it has ${listed || "nothing"}`,
  );
}

export function userCommand(): Command {
  const command = new Command("user").description("manage users, their roles and the roles' permissions");
  verb(command, "list", "list users with their roles and permissions").action(list);
  verb(command, "create <user>", "create a user, with the password on standard input").action(
    async (user: string, flags: Flags) => {
      await adminOf(flags).access.createUser(user, await newPassword());
      printDone(flags, `User ${user} is created.`);
    },
  );
  verb(command, "password <user>", "set a password from standard input").action(
    async (user: string, flags: Flags) => {
      await adminOf(flags).access.setPassword(user, await newPassword());
      printDone(flags, `User ${user} has a new password.`);
    },
  );
  verb(command, "delete <user>", "delete a user").action(async (user: string, flags: Flags) => {
    const { access } = adminOf(flags);
    // The server answers "ok" for a misspelt name, and the user who was meant would keep their access.
    if (!(await access.users()).includes(user)) throw AdminError.notFound(`there is no user ${user}`);
    await access.deleteUser(user);
    printDone(flags, `User ${user} is deleted.`);
  });
  for (const [name, method, description, outcome] of [
    ["add-role", "addRole", "give a user a role", "has"],
    ["remove-role", "removeRole", "take a role from a user", "does not have"],
  ] as const) {
    verb(command, `${name} <user> <role>`, description).action(
      async (user: string, role: string, flags: Flags) => {
        // The API takes a blank for every user.
        if (!user.trim()) throw new Error("name a user");
        await adminOf(flags).access[method](role, user);
        printDone(flags, `User ${user} ${outcome} the role ${role}.`);
      },
    );
  }
  for (const [name, method, description, outcome] of [
    ["grant", "addPermission", "give a role a permission, such as on prod:*:*", "has"],
    ["revoke", "removePermission", "take a permission from a role", "does not have"],
  ] as const) {
    verb(command, `${name} <role> <resource>`, description)
      .addArgument(new Argument("<action>").choices(["r", "w", "rw"]))
      .action(async (role: string, resource: string, action: Permission["action"], flags: Flags) => {
        const { access } = adminOf(flags);
        if (name === "revoke") await requireGranted(access, { role, resource, action });
        await access[method]({ role, resource, action });
        printDone(flags, `Role ${role} ${outcome} ${action} on ${resource}.`);
      });
  }
  return command;
}
