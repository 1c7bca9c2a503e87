import { quote } from "../base/errors.js";
import {
  type AccessCommand,
  type AccessRecord,
  type AccessResult,
  ADMIN_ROLE,
  FIRST_ADMIN,
  type Permission,
  type SigningKey,
  type User,
} from "../model/access.js";
import type { Restoration, StateMachine } from "../model/state-machine.js";

/** docs/security.md lists these for users. */
const ACCESS_LIMITS = { users: 10_000, rolesPerUser: 100, permissions: 50_000, keys: 8 } as const;

const refuse = (message: string): AccessResult => ({ code: "conflict", message });
const noUser = (name: string): AccessResult => refuse(`there is no user ${quote(name)}`);

export function permissionKey({ role, resource, action }: Permission): string {
  return JSON.stringify([role, resource, action]);
}

/** Users, their roles, the roles' permissions and the keys that sign tokens. No record is changed in place. */
export class AccessMachine implements StateMachine<AccessCommand, AccessResult, AccessRecord> {
  users = new Map<string, User>();
  /** By `permissionKey`. */
  permissions = new Map<string, Permission>();
  /** The one that signs comes first. Empty until the cluster has its first administrator. */
  keys: SigningKey[] = [];

  apply(command: AccessCommand, index: number): AccessResult {
    switch (command.type) {
      case "found":
        if (this.keys.length > 0) return refuse("this cluster has its administrator already");
        this.keys = [command.key];
        return this.put({
          name: FIRST_ADMIN,
          passwordHash: command.passwordHash,
          version: index,
          roles: [ADMIN_ROLE],
        });
      case "create-user": {
        const { username: name, passwordHash } = command;
        if (this.users.has(name)) return refuse(`user ${quote(name)} exists already`);
        if (this.users.size >= ACCESS_LIMITS.users)
          return refuse(`there may be at most ${ACCESS_LIMITS.users} users`);
        return this.put({ name, passwordHash, version: index, roles: [] });
      }
      case "set-password": {
        const user = this.users.get(command.username);
        if (!user) return noUser(command.username);
        return this.put({ ...user, passwordHash: command.passwordHash, version: index });
      }
      case "delete-user":
        if (this.users.get(command.username)?.roles.includes(ADMIN_ROLE))
          return refuse(`${quote(command.username)} is an administrator, and cannot be deleted`);
        this.users.delete(command.username);
        return null;
      case "add-role":
        return this.addRole(command.role, command.username);
      case "remove-role":
        return this.removeRole(command.role, command.username);
      case "add-permission":
        return this.addPermission(command);
      case "remove-permission":
        this.permissions.delete(permissionKey(command));
        return null;
      case "rotate-key":
        return this.rotate(command.key, command.nowMs, command.overlapMs, index);
    }
  }

  records(): AccessRecord[] {
    return [
      ...this.keys.map((key) => ({ key })),
      ...Array.from(this.users.values(), (user) => ({ user })),
      ...Array.from(this.permissions.values(), (permission) => ({ permission })),
    ];
  }

  snapshot(): Iterator<AccessRecord> {
    return this.records().values();
  }

  restore(): Restoration<AccessRecord> {
    const next = new AccessMachine();
    return {
      add(record: AccessRecord): void {
        if ("key" in record) next.keys.push(record.key);
        else if ("user" in record) next.put(record.user);
        else next.permissions.set(permissionKey(record.permission), record.permission);
      },
      finish: (): void => {
        ({ users: this.users, permissions: this.permissions, keys: this.keys } = next);
      },
    };
  }

  private put(user: User): null {
    this.users.set(user.name, user);
    return null;
  }

  private addRole(role: string, username: string): AccessResult {
    const user = this.users.get(username);
    if (!user) return noUser(username);
    if (user.roles.includes(role)) return null;
    if (user.roles.length >= ACCESS_LIMITS.rolesPerUser)
      return refuse(`a user may have at most ${ACCESS_LIMITS.rolesPerUser} roles`);
    return this.put({ ...user, roles: [...user.roles, role] });
  }

  private removeRole(role: string, username: string | undefined): AccessResult {
    if (role === ADMIN_ROLE) return refuse(`${ADMIN_ROLE} cannot be taken away`);
    for (const user of this.users.values()) {
      if ((!username || user.name === username) && user.roles.includes(role))
        this.put({ ...user, roles: user.roles.filter((held) => held !== role) });
    }
    if (username) return null;
    // Left behind, they would go to whoever is next given a role of this name.
    for (const [key, permission] of this.permissions)
      if (permission.role === role) this.permissions.delete(key);
    return null;
  }

  private addPermission({ role, resource, action }: Permission): AccessResult {
    if (![...this.users.values()].some(({ roles }) => roles.includes(role)))
      return refuse(`no user has the role ${quote(role)}`);
    if (this.permissions.size >= ACCESS_LIMITS.permissions)
      return refuse(`there may be at most ${ACCESS_LIMITS.permissions} permissions`);
    const permission = { role, resource, action };
    this.permissions.set(permissionKey(permission), permission);
    return null;
  }

  private rotate(key: SigningKey, nowMs: number, overlapMs: number, index: number): AccessResult {
    if (overlapMs === 0) {
      this.keys = [key];
      for (const user of this.users.values()) this.put({ ...user, version: index });
      return null;
    }
    const older = this.keys
      .map((old) => ({ ...old, acceptedUntilMs: old.acceptedUntilMs ?? nowMs + overlapMs }))
      .filter(({ acceptedUntilMs }) => acceptedUntilMs > nowMs);
    if (older.length >= ACCESS_LIMITS.keys)
      return refuse(
        `${ACCESS_LIMITS.keys} keys are in use already; wait for the oldest to lapse, or revoke them`,
      );
    this.keys = [key, ...older];
    return null;
  }
}
