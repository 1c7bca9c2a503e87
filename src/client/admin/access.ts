import type { Permission, RefusedCaller } from "../../model/access.js";
import type { Identity } from "../../model/console-views.js";
import type { AdminHttp, Fields, Session } from "./http.js";

/** More than a node can hold of anything that is listed here. */
const WHOLE_LIST = { pageNo: 1, pageSize: 1_000_000 };

/** Users, their roles and the roles' permissions. */
export class AccessAdmin {
  constructor(private readonly http: AdminHttp) {}

  /** For a token to use elsewhere: a client that was given a password logs in by itself. */
  logIn(username: string, password: string): Promise<Session> {
    return this.http.logIn(username, password);
  }

  /** Needs a login, even on a node that otherwise does not. */
  identity(): Promise<Identity> {
    return this.http.call("GET /v3/muster/identity");
  }

  async users(): Promise<string[]> {
    return (await this.list<{ username: string }>("user")).map(({ username }) => username);
  }

  createUser(username: string, password: string): Promise<void> {
    return this.change("POST", "user", { username, password });
  }

  /** Ends the user's tokens and connections. */
  setPassword(username: string, newPassword: string): Promise<void> {
    return this.change("PUT", "user", { username, newPassword });
  }

  deleteUser(username: string): Promise<void> {
    return this.change("DELETE", "user", { username });
  }

  roles(): Promise<{ role: string; username: string }[]> {
    return this.list("role");
  }

  addRole(role: string, username: string): Promise<void> {
    return this.change("POST", "role", { role, username });
  }

  /** Without a user: from everybody, and its permissions with it. */
  removeRole(role: string, username?: string): Promise<void> {
    return this.change("DELETE", "role", { role, username });
  }

  permissions(): Promise<Permission[]> {
    return this.list("permission");
  }

  /** Some user must have the role first. */
  addPermission(permission: Permission): Promise<void> {
    return this.change("POST", "permission", { ...permission });
  }

  removePermission(permission: Permission): Promise<void> {
    return this.change("DELETE", "permission", { ...permission });
  }

  /** Tokens of the old key last out their time, unless they are revoked. */
  rotateKey({ revoke = false } = {}): Promise<void> {
    return this.change("POST", "key", { revoke });
  }

  /** Who was refused, or in report mode would have been. */
  refusals(): Promise<RefusedCaller[]> {
    return this.http.call("GET /v3/auth/refusals");
  }

  private async list<Item>(kind: string): Promise<Item[]> {
    return (await this.http.call<{ pageItems: Item[] }>(`GET /v3/auth/${kind}/list`, WHOLE_LIST)).pageItems;
  }

  private async change(method: string, kind: string, fields: Fields): Promise<void> {
    await this.http.call(`${method} /v3/auth/${kind}`, fields);
  }
}
