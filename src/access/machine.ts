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

/** Sets by role, none of them empty. */
class ByRole<Item> {
  private readonly sets = new Map<string, Set<Item>>();

  has(role: string): boolean {
    return this.sets.has(role);
  }

  of(role: string): Item[] {
    return [...(this.sets.get(role) ?? [])];
  }

  add(role: string, item: Item): void {
    this.sets.set(role, (this.sets.get(role) ?? new Set<Item>()).add(item));
  }

  delete(role: string, item: Item): void {
    const items = this.sets.get(role);
    if (items?.delete(item) && items.size === 0) this.sets.delete(role);
  }
}

/** Users, their roles, the roles' permissions and the keys that sign tokens. No record is changed in place. */
export class AccessMachine implements StateMachine<AccessCommand, AccessResult, AccessRecord> {
  users = new Map<string, User>();
  /** By `permissionKey`. */
  permissions = new Map<string, Permission>();
  /** The one that signs comes first. Empty until the cluster has its first administrator. */
  keys: SigningKey[] = [];
  /** The names of each role's users. */
  holders = new ByRole<string>();
  granted = new ByRole<Permission>();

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
        this.unlist(command.username);
        this.users.delete(command.username);
        return null;
      case "add-role":
        return this.addRole(command.role, command.username);
      case "remove-role":
        return this.removeRole(command.role, command.username);
      case "add-permission":
        return this.addPermission(command);
      case "remove-permission":
        this.withdraw(command);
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
        else next.grant(record.permission);
      },
      finish: (): void => void Object.assign(this, next),
    };
  }

  private put(user: User): null {
    this.unlist(user.name);
    this.users.set(user.name, user);
    for (const role of user.roles) this.holders.add(role, user.name);
    return null;
  }

  private unlist(username: string): void {
    for (const role of this.users.get(username)?.roles ?? []) this.holders.delete(role, username);
  }

  private grant(permission: Permission): null {
    const key = permissionKey(permission);
    if (this.permissions.has(key)) return null;
    this.permissions.set(key, permission);
    this.granted.add(permission.role, permission);
    return null;
  }

  private withdraw(permission: Permission): void {
    const key = permissionKey(permission);
    const held = this.permissions.get(key);
    if (held) this.granted.delete(held.role, held);
    this.permissions.delete(key);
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
    for (const name of username ? [username] : this.holders.of(role)) {
      const user = this.users.get(name);
      if (user) this.put({ ...user, roles: user.roles.filter((held) => held !== role) });
    }
    if (username) return null;
    // Left behind, they would go to whoever is next given a role of this name.
    for (const permission of this.granted.of(role)) this.withdraw(permission);
    return null;
  }

  private addPermission({ role, resource, action }: Permission): AccessResult {
    if (!this.holders.has(role)) return refuse(`no user has the role ${quote(role)}`);
    if (this.permissions.size >= ACCESS_LIMITS.permissions)
      return refuse(`there may be at most ${ACCESS_LIMITS.permissions} permissions`);
    return this.grant({ role, resource, action });
  }

  private rotate(key: SigningKey, nowMs: number, overlapMs: number, index: number): AccessResult {
    if (overlapMs === 0) {
      this.keys = [key];
      for (const user of this.users.values()) this.users.set(user.name, { ...user, version: index });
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
