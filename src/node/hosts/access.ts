import { generateKey } from "../../access/keys.js";
import { AccessActor } from "../../actors/access.js";
import { ServerError } from "../../base/errors.js";
import { type AccessCommand, type AccessResult, FIRST_ADMIN } from "../../model/access.js";
import type { ClusterView } from "../../model/raft.js";
import type { Reply } from "../../runtime/mailbox.js";
import { PASSWORDS } from "../../runtime/protocols/access.js";
import { generatePassword, passwordFile, resetFile } from "../../storage/access-files.js";
import type { Passwords } from "./access-passwords.js";
import type { HostContext, Hosted } from "./host.js";

const RETRY_MS = 200;

export interface HostedAccess extends Hosted {
  machine: AccessActor;
  /** Call it once the replica is hosted. A lone node has its administrator when this resolves. */
  prepare(): Promise<void>;
}

/** Gives the cluster its first administrator and key if it lacks them, and carries out a reset left on disk. */
async function settleAdministrator(
  { world: { clock, log }, settings, consensus }: HostContext,
  { machine }: AccessActor,
  passwords: () => Promise<Passwords>,
): Promise<void> {
  const { dataDir, adminPassword } = settings;
  const commit = async (command: AccessCommand): Promise<void> => {
    for (;;) {
      try {
        await consensus().propose<AccessResult>("access", command);
        return;
      } catch {
        await new Promise<void>((resolve) => clock.after(RETRY_MS, resolve));
      }
    }
  };
  const reset = resetFile(dataDir);
  const resetHash = reset.read();
  if (machine.keys.length === 0) {
    const file = passwordFile(dataDir);
    const generates = !resetHash && !adminPassword;
    // On disk before it is proposed, or a crash could leave an administrator whose password nobody has.
    const password = generates ? file.read() || file.write(generatePassword()) : adminPassword;
    const passwordHash = resetHash ?? (await (await passwords()).hash(password as string));
    await commit({ type: "found", key: generateKey(), passwordHash });
    if (machine.users.get(FIRST_ADMIN)?.passwordHash === passwordHash) {
      const source = generates ? file.path : undefined;
      log.warn({ user: FIRST_ADMIN, passwordFile: source }, "created the first administrator");
    } else if (generates) {
      file.remove();
    }
  }
  if (resetHash) {
    await commit({ type: "set-password", username: FIRST_ADMIN, passwordHash: resetHash });
    reset.remove();
    log.warn({ user: FIRST_ADMIN }, "reset the administrator's password");
  }
}

export function hostAccess(context: HostContext): HostedAccess {
  const { world, settings, stamps, consensus } = context;
  const actor = new AccessActor(world.office, stamps);
  let started: Promise<Passwords> | undefined;
  let stopped = false;
  const passwords = (): Promise<Passwords> => {
    started ??= import("./access-passwords.js").then(({ Passwords }) => new Passwords(world.clock));
    return started;
  };
  const answer = <Value>(reply: Reply<Value>, work: (passwords: Passwords) => Promise<Value>): void =>
    void passwords()
      .then(work)
      .then(
        (value) => reply.ok(value),
        (error: unknown) =>
          reply.fail(
            error instanceof ServerError
              ? error
              : { code: "unavailable", message: "could not hash a password" },
          ),
      );
  world.office.host(PASSWORDS, {
    hash: (password, reply) => answer(reply, (all) => all.hash(password)),
    check: (attempt, reply) => answer(reply, (all) => all.check(attempt)),
  });

  const isWanted = settings.auth !== "off" || settings.adminPassword || resetFile(settings.dataDir).read();
  if (isWanted) world.status.hold("preparing-login");
  const viewWhere = (test: (view: ClusterView) => boolean): Promise<ClusterView> =>
    new Promise((resolve) => consensus().watch((view) => test(view) && resolve(view)));
  return {
    machine: actor,
    async prepare(): Promise<void> {
      if (!isWanted) return;
      const settled = viewWhere(({ ready }) => ready)
        .then(() => settleAdministrator(context, actor, passwords))
        .then(
          () => world.status.release("preparing-login"),
          (error: unknown) => {
            if (!stopped) throw error;
          },
        );
      // A cluster's node starts without its peers, and is ready later.
      if (settings.members.length === 0)
        await Promise.race([settled, viewWhere(({ members }) => members.length > 1)]);
    },
    async stop(): Promise<void> {
      stopped = true;
      await (await started)?.stop();
    },
  };
}
