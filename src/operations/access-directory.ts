import { AccessMachine } from "../access/machine.js";
import { type AccessRecord, ADMIN_ROLE, type Permission, type User } from "../model/access.js";
import { type Allows, allowsOf } from "../model/access-grants.js";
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
    return this.allows.grants === undefined;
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
  private byRole: Map<string, Permission[]> | undefined;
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
      applied: ({ command, index }): void => {
        this.state.apply(command, index);
        if (command.type !== "create-user") this.review();
      },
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
    let principal = this.principals.get(name);
    const user = principal ? undefined : this.state.users.get(name);
    if (user) {
      principal = new Principal(name, user.version, allowsOf(this.grantsOf(user)));
      this.principals.set(name, principal);
    }
    return principal;
  }

  private grantsOf({ roles }: User): Permission[] | undefined {
    if (roles.includes(ADMIN_ROLE)) return undefined;
    if (!this.byRole) {
      this.byRole = new Map();
      for (const permission of this.state.permissions.values()) {
        const others = this.byRole.get(permission.role);
        if (others) others.push(permission);
        else this.byRole.set(permission.role, [permission]);
      }
    }
    return roles.flatMap((role) => this.byRole?.get(role) ?? []);
  }

  private replace(records: AccessRecord[]): void {
    const { add, finish } = this.state.restore();
    for (const record of records) add(record);
    finish();
    this.review();
  }

  private review(): void {
    this.byRole = undefined;
    for (const [name, principal] of this.principals) {
      const user = this.state.users.get(name);
      const before = principal.allows.grants;
      const after = user && this.grantsOf(user);
      const kept = new Set(after?.map(({ action, resource }) => `${action} ${resource}`));
      const lostNothing =
        !after || before?.every(({ action, resource }) => kept.has(`${action} ${resource}`));
      if (user?.version !== principal.version || !lostNothing) {
        this.principals.delete(name);
        principal.revoke();
      } else if (after?.some((grant, at) => grant !== before?.[at]) ?? before) {
        principal.allows = allowsOf(after);
      }
    }
  }
}
