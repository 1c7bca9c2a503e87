import { hash, randomUUID } from "node:crypto";
import { Piscina } from "piscina";
import { Attempts } from "../../access/attempts.js";
import type { Clock } from "../../base/clock.js";
import type { PasswordsProtocol } from "../../runtime/protocols/access.js";

const IDLE_MS = 10_000;

/** Hashes and checks passwords on one thread, which exists only while there are any. */
export class Passwords {
  private readonly attempts: Attempts;
  private readonly pepper = randomUUID();
  private readonly pool = new Piscina({
    filename: new URL("../../../workers/passwords.js", import.meta.url).href,
    minThreads: 0,
    maxThreads: 1,
    idleTimeout: IDLE_MS,
    recordTiming: false,
  });

  constructor(clock: Clock) {
    this.attempts = new Attempts(clock);
    // The thread keeps no state, so its end between two tasks loses nothing.
    this.pool.on("error", () => {});
  }

  hash(password: string): Promise<string> {
    return this.pool.run(password, { name: "hashPassword" });
  }

  check({
    ip,
    username,
    password,
    passwordHash,
  }: Parameters<PasswordsProtocol["check"]>[0]): Promise<boolean> {
    return this.attempts.check({
      ip,
      username,
      digest: hash("sha256", JSON.stringify([this.pepper, username, passwordHash, password]), "base64"),
      compare: () => this.pool.run({ password, passwordHash }, { name: "isPassword" }),
    });
  }

  stop(): Promise<void> {
    return this.pool.destroy();
  }
}
