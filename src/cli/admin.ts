import { type Command, Option } from "commander";
import { AdminClient } from "../client/admin/index.js";
import { DEFAULT_HTTP_PORT } from "../model/ports.js";

/* What the commands that talk to a running node share. */

export interface AdminFlags {
  address: string;
}

export function withAdminFlags(command: Command): Command {
  return command.addOption(
    new Option("--address <host:port|url>", "the node to ask")
      .env("MUSTER_ADDRESS")
      .default(`127.0.0.1:${DEFAULT_HTTP_PORT}`),
  );
}

export function adminOf({ address }: AdminFlags): AdminClient {
  return new AdminClient({ address });
}

export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map(String));
  const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.length ?? 0));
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
