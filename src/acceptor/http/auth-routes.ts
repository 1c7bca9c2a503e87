import {
  addPermission,
  addRole,
  createUser,
  deleteUser,
  hasPermission,
  listPermissions,
  listRefusals,
  listRoles,
  listUsers,
  logIn,
  removePermission,
  removeRole,
  rotateKey,
  setPassword,
} from "../../operations/access-accounts.js";
import type { Operation } from "../../operations/operation.js";
import type { Call } from "./call.js";
import { page, pageIn, pageOf } from "./pages.js";
import { bare, enveloped, JSON_TEXT, Reply } from "./reply.js";
import { type Route, under } from "./route.js";

const USERS = ["/v1/auth/users", "/v3/auth/user"];
const ROLES = ["/v1/auth/roles", "/v3/auth/role"];
const PERMISSIONS = ["/v1/auth/permissions", "/v3/auth/permission"];

/** A password is taken exactly as sent. */
function fieldsIn(call: Call): object {
  const names = call.endpoint?.parameters ?? [];
  return Object.fromEntries(
    names.map((name) => [name, /password/i.test(name) ? call.parameter(name) : call.text(name)]),
  );
}

function searchIn(call: Call): object {
  return { ...fieldsIn(call), blur: call.text("search")?.toLowerCase() === "blur" };
}

/** Nacos answers each change with words of its own. */
function change<Input>(operation: Operation<Input, void>, words: (call: Call) => string): Route["serve"] {
  return async (call) => {
    await call.run(operation, fieldsIn(call));
    return enveloped(call, words(call));
  };
}

async function logInWith(call: Call): Promise<Reply> {
  const session = await call.run(logIn, fieldsIn(call));
  const headers = ["Authorization", `Bearer ${session.accessToken}`, "Cache-Control", "no-store"];
  return new Reply(JSON_TEXT, JSON.stringify(session), 200, headers);
}

export const AUTH_ROUTES: Route[] = [
  {
    at: ["POST /v1/auth/login", ...under(USERS, "POST", "/login")],
    summary: "Exchange a user name and password for a token",
    takes: "username* password*",
    open: true,
    serve: logInWith,
  },
  {
    at: ["POST /v1/auth/admin", ...under(USERS, "POST", "/admin")],
    summary: "Always answer that the administrator exists: only a node itself creates the first one",
    open: true,
    serve: () => bare({ code: 409, message: "the administrator is created by the node itself", data: null }),
  },
  {
    at: under(USERS, "POST"),
    summary: "Create a user",
    takes: "username* password*",
    serve: change(createUser, () => "create user ok!"),
  },
  {
    at: under(USERS, "PUT"),
    summary: "Change a password, which ends the user's tokens",
    takes: "username* newPassword*",
    serve: change(setPassword, () => "update user ok!"),
  },
  {
    at: under(USERS, "DELETE"),
    summary: "Delete a user",
    takes: "username*",
    serve: change(deleteUser, () => "delete user ok!"),
  },
  {
    at: ["GET /v1/auth/users", "GET /v3/auth/user/list"],
    summary: "List users",
    takes: "username search pageNo pageSize",
    serve: async (call) =>
      page(pageOf(await call.run(listUsers, searchIn(call)), pageIn(call)), (username) => ({
        username,
        password: "",
      })),
  },
  {
    at: under(USERS, "GET", "/search"),
    summary: "Find user names that hold a text",
    takes: "username",
    serve: (call) => call.run(listUsers, { ...fieldsIn(call), blur: true }),
  },
  {
    at: under(ROLES, "POST"),
    summary: "Give a user a role",
    takes: "role* username*",
    serve: change(addRole, () => "add role ok!"),
  },
  {
    at: under(ROLES, "DELETE"),
    summary: "Take a role from a user, or without one delete the role and its permissions",
    takes: "role* username",
    serve: change(removeRole, (call) => `delete role of user ${call.text("username") ?? ""} ok!`),
  },
  {
    at: ["GET /v1/auth/roles", "GET /v3/auth/role/list"],
    summary: "List who has which role",
    takes: "username role search pageNo pageSize",
    serve: async (call) =>
      page(pageOf(await call.run(listRoles, searchIn(call)), pageIn(call)), (held) => held),
  },
  {
    at: under(ROLES, "GET", "/search"),
    summary: "Find role names that hold a text",
    takes: "role",
    async serve(call) {
      const held = await call.run(listRoles, { ...fieldsIn(call), blur: true });
      return [...new Set(held.map(({ role }) => role))];
    },
  },
  {
    at: under(PERMISSIONS, "POST"),
    summary: "Give a role a permission",
    takes: "role* resource* action*",
    serve: change(addPermission, () => "add permission ok!"),
  },
  {
    at: under(PERMISSIONS, "DELETE"),
    summary: "Take a permission from a role",
    takes: "role* resource* action*",
    serve: change(removePermission, () => "delete permission ok!"),
  },
  {
    at: [
      "GET /v1/auth/permissions?search=accurate",
      "GET /v1/auth/permissions?search=blur",
      "GET /v3/auth/permission/list",
    ],
    summary: "List permissions",
    takes: "role search pageNo pageSize",
    serve: async (call) =>
      page(pageOf(await call.run(listPermissions, searchIn(call)), pageIn(call)), (granted) => granted),
  },
  {
    at: under(PERMISSIONS, "GET"),
    summary: "Tell whether a role has a permission",
    takes: "role* resource* action*",
    serve: async (call) =>
      bare({ code: 0, message: "success", data: await call.run(hasPermission, fieldsIn(call)) }),
  },
  {
    at: ["POST /v3/auth/key"],
    summary: "Replace the key that signs tokens; `revoke=true` also ends every token at once",
    takes: "revoke",
    serve: (call) => call.run(rotateKey, { revoke: call.boolean("revoke") }).then(() => "ok"),
  },
  {
    at: ["GET /v3/auth/refusals"],
    summary: "List the callers that were refused, or with `--auth report` would have been",
    serve: (call) => call.run(listRefusals),
  },
];
