import { ServerError } from "../base/errors.js";
import { type AuthMode, MAX_PASSWORD_BYTES, type SigningKey } from "../model/access.js";
import { ALLOWS_ALL, type Allows } from "../model/access-grants.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import { PASSWORDS } from "../runtime/protocols/access.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { Directory, type Principal } from "./access-directory.js";
import { Refusals } from "./access-refusals.js";
import { type Credentials, credentialsOf, type Password } from "./auth-credentials.js";
import { type TokenFacts, Tokens } from "./auth-tokens.js";
import type { Caller, Connection } from "./caller.js";
import type { Guarded } from "./operation.js";

export interface AccessSettings {
  auth: AuthMode;
  audit: "on" | "off";
  tokenTtlSeconds: number;
  nacosTokenKey?: string | undefined;
}

export const LONGEST_USERNAME = 64;

const BAD_TOKEN = "the token has expired, was revoked or is not this cluster's; log in again";
const BAD_PASSWORD = "unknown user or wrong password";
const NO_CREDENTIALS = "login is required: send a token, or a user name and password";
const NO_ADMINISTRATOR = "there are no users yet: start the node with MUSTER_ADMIN_PASSWORD, or with login";

/** Finds out who a caller is. Each acceptor has its own. */
export class Access {
  readonly directory: Directory;
  readonly refusals: Refusals;
  private readonly tokens: Tokens;
  /**
   * The password last proven on each TCP connection. Were it shared any wider, a guesser could tell
   * a right guess by its quick answer, and need not wait for the others.
   */
  private readonly proven = new WeakMap<object, Password & { ip: string; version: number }>();
  private readonly principalsOf = new WeakMap<Connection, Principal[]>();

  constructor(
    private readonly world: Surroundings,
    readonly settings: AccessSettings,
    thread: string,
    stamps: ChangeStamps,
    consensus: ConsensusClient,
  ) {
    this.directory = new Directory(world.office, thread, stamps, consensus);
    this.tokens = new Tokens(settings.nacosTokenKey);
    this.refusals = new Refusals(world, thread);
  }

  /** The dispatcher's gate. It answers at once for a token or a password that it has seen. */
  readonly gate = (caller: Caller, operation: Guarded): Allows | Promise<Allows> => {
    if (this.settings.auth === "off" && !operation.alwaysGuarded) return ALLOWS_ALL;
    const credentials = credentialsOf(caller);
    const known = credentials && this.directory.isSynced && this.recognize(credentials, caller);
    if (known) return this.admit(caller, known);
    return this.identify(credentials, caller).then(
      (principal) => this.admit(caller, principal),
      (error: unknown) => {
        if (!(error instanceof ServerError)) throw error;
        return this.refuse(caller, operation, error);
      },
    );
  };

  /** Whether a refusal is only noted, and the caller served all the same. */
  onlyReports(operation: Guarded): boolean {
    return this.settings.auth === "report" && !operation.alwaysGuarded;
  }

  /** Throws the error, unless refusals are only reported. */
  refuse(caller: Caller, operation: Guarded, error: ServerError): Allows {
    const enforced = !this.onlyReports(operation);
    const { isArriving, heldBy } = this.world.status;
    // What the caller lacks may be among the changes that this node has yet to apply.
    if (enforced && isArriving) throw new ServerError("unavailable", `this node is not ready: ${heldBy}`);
    if (error.code === "denied") this.refusals.note(caller, operation.name, error.message, enforced);
    if (enforced) throw error;
    return ALLOWS_ALL;
  }

  /** Whose loss of a right must end what this caller leaves behind. */
  guarantorOf({ principal }: Caller): Principal | undefined {
    return this.settings.auth === "on" ? principal : undefined;
  }

  connectionClosed(connection: Connection): void {
    for (const principal of this.principalsOf.get(connection) ?? []) principal.release(connection);
  }

  issueToken({ name, version }: Principal): Promise<string> {
    const expiresAtMs = this.world.clock.wallMs() + this.settings.tokenTtlSeconds * 1000;
    return this.tokens.sign(name, version, this.directory.state.keys[0] as SigningKey, expiresAtMs);
  }

  /** Rejects with "denied" for credentials that are missing or wrong. */
  async identify(credentials: Credentials | undefined, caller: Caller): Promise<Principal> {
    const { directory } = this;
    await directory.sync();
    if (directory.state.keys.length === 0) {
      if (this.settings.auth === "off") throw new ServerError("denied", NO_ADMINISTRATOR);
      throw new ServerError("unavailable", "this node is not ready: it has yet to receive the users");
    }
    if (!credentials) throw new ServerError("denied", NO_CREDENTIALS);
    let principal = this.recognize(credentials, caller);
    if (!principal && typeof credentials === "string") {
      principal = await this.byToken(credentials);
      if (!principal && this.settings.auth === "on") {
        await directory.catchUp();
        principal = await this.byToken(credentials);
      }
    } else if (!principal) {
      principal = await this.byPassword(credentials as Password, caller);
    }
    if (principal) return principal;
    throw new ServerError("denied", typeof credentials === "string" ? BAD_TOKEN : BAD_PASSWORD);
  }

  private admit(caller: Caller, principal: Principal): Allows {
    caller.principal = principal;
    const { connection } = caller;
    if (connection?.open && this.settings.auth === "on" && !principal.holds(connection)) {
      const others = this.principalsOf.get(connection) ?? [];
      this.principalsOf.set(connection, [...others, principal]);
      // No message tells an SDK that one subscription has ended. Cut off, it asks for each again.
      principal.hold(connection, () => connection.close("access-changed"));
    }
    return principal.allows;
  }

  private recognize(credentials: Credentials, { ip, line }: Caller): Principal | undefined {
    if (typeof credentials === "string") return this.bearerOf(this.tokens.verified.get(credentials));
    const proof = line && this.proven.get(line);
    if (
      proof?.ip !== ip ||
      proof.username !== credentials.username ||
      proof.password !== credentials.password
    )
      return undefined;
    return this.atVersion(proof.username, proof.version);
  }

  private atVersion(username: string, version: number): Principal | undefined {
    const principal = this.directory.principal(username);
    return principal?.version === version ? principal : undefined;
  }

  private bearerOf(facts: TokenFacts | undefined): Principal | undefined {
    const nowMs = this.world.clock.wallMs();
    if (!facts || facts.expiresAtMs <= nowMs) return undefined;
    const { username, ours } = facts;
    if (!ours) return this.directory.principal(username);
    const key = this.directory.state.keys.find(({ id }) => id === ours.keyId);
    if (!key || (key.acceptedUntilMs ?? Number.POSITIVE_INFINITY) <= nowMs) return undefined;
    return this.atVersion(username, ours.version);
  }

  private async byToken(token: string): Promise<Principal | undefined> {
    const { tokens, directory } = this;
    return this.bearerOf(tokens.verified.get(token) ?? (await tokens.verify(token, directory.state.keys)));
  }

  private async byPassword(credentials: Password, caller: Caller): Promise<Principal | undefined> {
    const { username, password } = credentials;
    const { ip, line } = caller;
    if (username.length > LONGEST_USERNAME || Buffer.byteLength(password) > MAX_PASSWORD_BYTES)
      return undefined;
    const checked = this.directory.state.users.get(username);
    const attempt = { ip, username, password, passwordHash: checked?.passwordHash };
    const isRight = await this.world.office.mailbox(PASSWORDS).ask("check", attempt);
    if (!isRight) await this.directory.catchUp();
    const user = this.directory.state.users.get(username);
    if (user?.passwordHash !== checked?.passwordHash) return this.byPassword(credentials, caller);
    if (!isRight || !user) return undefined;
    if (line) this.proven.set(line, { ip, username, password, version: user.version });
    return this.directory.principal(username);
  }
}
