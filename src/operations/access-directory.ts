import { AccessMachine, permissionKey } from "../access/machine.js";
import { type AccessCommand, type AccessRecord, ADMIN_ROLE, type User } from "../model/access.js";
import { ALLOWS_ALL, type Allows, allowsOf, allowsOfRoles, type Grant } from "../model/access-grants.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { PostOffice } from "../runtime/post-office.js";
import { ACCESS, ACCESS_STAMP, type AccessProtocol, accessCopyAddress } from "../runtime/protocols/access.js";

const STAMP_SLOT = ChangeStamps.slotOf(ACCESS_STAMP);

/** A user who has logged in, for as long as nothing is taken from that user. */
export class Principal {
  revoked = false;
  private readonly holders = new Map<object, () => void>();

  constructor(
    readonly name: string,
    readonly version: number,
    public allows: Allows,
  ) {}

  get isAdmin(): boolean {
    return this.allows === ALLOWS_ALL;
  }

  /** For what outlasts a request. `end` is called if the user loses a password, a role or a permission. */
  hold(holder: object, end: () => void): void {
    if (this.revoked) end();
    else this.holders.set(holder, end);
  }

  holds(holder: object): boolean {
    return this.holders.has(holder);
  }

  release(holder: object): void {
    this.holders.delete(holder);
  }

  revoke(): void {
    this.revoked = true;
    for (const end of this.holders.values()) end();
    this.holders.clear();
  }
}

/** This acceptor's copy of the users and keys. It is fetched at first use, so with login off it stays empty. */
export class Directory {
  readonly state = new AccessMachine();
  private readonly actor: Mailbox<AccessProtocol>;
  private readonly principals = new Map<string, Principal>();
  private readonly byRole = new Map<string, Allows>();
  /** Roles that have gained permissions in this turn. Their holders are told once, however many it was. */
  private readonly widened = new Set<string>();
  private attached = false;
  /** The change stamp from before the copy was last brought up to date. */
  private stamp: number | undefined;

  constructor(
    office: PostOffice,
    private readonly thread: string,
    private readonly stamps: ChangeStamps,
    private readonly consensus: ConsensusClient,
  ) {
    this.actor = office.mailbox(ACCESS);
    office.host(accessCopyAddress(thread), {
      applied: ({ command, index }): void => this.apply(command, index),
      replaced: (records): void => this.replace(records),
    });
  }

  /** Whether the copy has every change that this node has applied. Costs one load from shared memory. */
  get isSynced(): boolean {
    return this.stamp === this.stamps.read(STAMP_SLOT);
  }

  async sync(): Promise<void> {
    const stamp = this.stamps.read(STAMP_SLOT);
    if (stamp === this.stamp) return;
    if (!this.attached) {
      this.attached = true;
      // Not awaited, as the changes that follow it in the same batch must find it in place.
      this.actor.request(
        "attach",
        accessCopyAddress(this.thread),
        (got) => got.ok && this.replace(got.value),
      );
    }
    await this.actor.ask("sync", undefined);
    this.stamp = stamp;
  }

  /** The state with every change acknowledged on any node. */
  async current(): Promise<AccessMachine> {
    await this.consensus.readBarrier();
    await this.sync();
    return this.state;
  }

  /** Before a refusal, in case another node has just granted the thing. Without a leader, what is applied decides. */
  async catchUp(): Promise<void> {
    if (this.consensus.view?.leaderId) await this.consensus.readBarrier().catch(() => {});
    await this.sync();
  }

  principal(name: string): Principal | undefined {
    if (this.widened.size > 0) this.widen();
    let principal = this.principals.get(name);
    const user = principal ? undefined : this.state.users.get(name);
    if (user) {
      principal = new Principal(name, user.version, this.allowsOf(user));
      this.principals.set(name, principal);
    }
    return principal;
  }

  private allowsOf({ roles }: User): Allows {
    if (roles.includes(ADMIN_ROLE)) return ALLOWS_ALL;
    return allowsOfRoles(
      roles.map((role) => {
        const allows = this.byRole.get(role) ?? allowsOf(this.state.granted.of(role));
        this.byRole.set(role, allows);
        return allows;
      }),
    );
  }

  private apply(command: AccessCommand, index: number): void {
    const names = this.touchedBy(command);
    const taken = this.takenBy(command);
    this.state.apply(command, index);
    const staysGranted = "username" in command && command.username;
    if ("role" in command && !staysGranted) this.byRole.delete(command.role);
    for (const name of names) this.review(name, taken);
    if (command.type !== "add-permission") return;
    if (this.widened.size === 0) queueMicrotask(() => this.widen());
    this.widened.add(command.role);
  }

  private widen(): void {
    for (const role of this.widened) for (const name of this.state.holders.of(role)) this.review(name, []);
    this.widened.clear();
  }

  private touchedBy(command: AccessCommand): string[] {
    if (command.type === "add-permission") return [];
    if ("username" in command && command.username) return [command.username];
    return "role" in command ? this.state.holders.of(command.role) : [...this.principals.keys()];
  }

  private takenBy(command: AccessCommand): Grant[] {
    const { permissions, granted, users } = this.state;
    if (command.type === "remove-permission") return permissions.has(permissionKey(command)) ? [command] : [];
    if (command.type !== "remove-role") return [];
    const { role, username } = command;
    return !username || users.get(username)?.roles.includes(role) ? granted.of(role) : [];
  }

  private replace(records: AccessRecord[]): void {
    const { add, finish } = this.state.restore();
    for (const record of records) add(record);
    finish();
    this.byRole.clear();
    for (const [name, { allows }] of this.principals) this.review(name, allows.grants ?? []);
  }

  /** The login lasts if the user still has, through any role, each grant that may have been taken. */
  private review(name: string, taken: readonly Grant[]): void {
    const principal = this.principals.get(name);
    if (!principal) return;
    const user = this.state.users.get(name);
    if (user?.version === principal.version) {
      const isKept = (grant: Grant): boolean =>
        user.roles.some((role) => this.state.permissions.has(permissionKey({ ...grant, role })));
      if (user.roles.includes(ADMIN_ROLE) || (!principal.isAdmin && taken.every(isKept))) {
        principal.allows = this.allowsOf(user);
        return;
      }
    }
    this.principals.delete(name);
    principal.revoke();
  }
}
