import { type Command, Option } from "commander";
import { AdminClient } from "../client/admin/index.js";
import { FIRST_ADMIN } from "../model/access.js";
import { DEFAULT_HTTP_PORT } from "../model/ports.js";
import { secretIn } from "../node/settings/secrets.js";

/* What the commands that talk to a running node share. */

export interface AdminFlags {
  address: string;
  username: string;
}

export function givenPassword(): string | undefined {
  return secretIn(process.env, "MUSTER_PASSWORD");
}

export function usernameOption(): Option {
  return new Option("--username <name>", "who logs in, if MUSTER_PASSWORD or MUSTER_PASSWORD_FILE is set")
    .env("MUSTER_USERNAME")
    .default(FIRST_ADMIN);
}

export function withAdminFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--address <host:port|url>", "the node to ask")
        .env("MUSTER_ADDRESS")
        .default(`127.0.0.1:${DEFAULT_HTTP_PORT}`),
    )
    .addOption(usernameOption());
}

export function adminOf({ address, username }: AdminFlags): AdminClient {
  return new AdminClient({ address, username, password: givenPassword() });
}

/** A name or a description could otherwise break a row, or give orders to the terminal. */
export function printable(cell: string | number): string {
  return String(cell).replace(
    /\p{Cc}/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const widthOf = (column: number): number =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = cells[0]?.map((_cell, column) => widthOf(column)) ?? [];
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
