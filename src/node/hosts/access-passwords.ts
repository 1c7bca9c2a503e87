import { hash, randomUUID } from "node:crypto";
import { Attempts } from "../../access/attempts.js";
import type { Clock } from "../../base/clock.js";
import type { PasswordsProtocol } from "../../runtime/protocols/access.js";
import { TaskThread } from "../../runtime/task-thread.js";

const ENTRY = new URL("../../../workers/passwords.js", import.meta.url);
const IDLE_MS = 10_000;

/** Hashes and checks passwords on one thread, which exists only while there are any. */
export class Passwords {
  private readonly attempts: Attempts;
  private readonly pepper = randomUUID();
  private readonly thread = new TaskThread({ entry: ENTRY, idleMs: IDLE_MS });

  constructor(clock: Clock) {
    this.attempts = new Attempts(clock);
  }

  hash(password: string): Promise<string> {
    return this.thread.run("hashPassword", password);
  }

  check(attempt: Parameters<PasswordsProtocol["check"]>[0]): Promise<boolean> {
    const { ip, username, password, passwordHash } = attempt;
    return this.attempts.check({
      ip,
      username,
      digest: hash("sha256", JSON.stringify([this.pepper, username, passwordHash, password]), "base64"),
      compare: () => this.thread.run("isPassword", { password, passwordHash }),
    });
  }

  stop(): Promise<void> {
    return this.thread.stop();
  }
}
