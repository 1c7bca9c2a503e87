import { execFile } from "node:child_process";
import { AdminClient } from "#src/client/admin/index.js";
import { Connection } from "#src/client/index.js";
import { eventually } from "../support/eventually.js";
import { MUSTER } from "../support/process.js";

export const adminOf = ({ address }) => new AdminClient({ address }).cluster;

/** Runs the command to its end. `output` is both of its streams. */
export function muster(...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [MUSTER, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, output: stdout + stderr }),
    ),
  );
}

/**
 * Changes node as the Java SDK does: it opens the new connection, closes the old one, and only
 * then does again what it had done. One that does not obey resets moves when it is cut off.
 */
export class Roamer {
  moves = 0;
  #ended = false;
  #moving;

  constructor(addresses, { obeys = true, redo = () => {}, onPush = () => {} } = {}) {
    Object.assign(this, { addresses, obeys, redo, onPush });
  }

  async start(address) {
    await this.#connect(address);
    return this;
  }

  async close() {
    this.#ended = true;
    await this.#moving;
    await this.connection.close();
  }

  async #connect(address) {
    const old = this.connection;
    const connection = await Connection.open(address, { timeoutMs: 20_000, idleMs: 0 });
    this.connection = connection;
    connection.on("push", this.onPush);
    connection.on("reset", (target) => this.obeys && this.#move(target));
    connection.on("close", () => connection === this.connection && this.#move());
    await old?.close();
    await this.redo(connection);
  }

  #move(target) {
    if (this.#ended) return;
    const from = this.connection;
    let next = this.addresses.indexOf(target ?? from.address) + (target ? 0 : 1);
    this.#moving = Promise.resolve(this.#moving).then(async () => {
      if (from !== this.connection) return;
      await eventually(
        () => this.#ended || this.#connect(this.addresses[next++ % this.addresses.length]),
        60_000,
      );
      this.moves++;
    });
  }
}
