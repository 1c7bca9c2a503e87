import { hashSync } from "bcryptjs";
import { AdminClient } from "../../src/client/admin/index.js";
import type { Bench } from "./bench.js";

export const PASSWORD = "a password for measuring";
/** At the least cost, as a thousand users at the real one would only measure bcrypt. */
const PASSWORD_HASH = hashSync(PASSWORD, 4);

export interface Account {
  accessToken: string;
  /** For `bench.http` and `bench.connect`. */
  as: { headers: { accessToken: string } };
  admin: AdminClient;
}

export async function addUser(bench: Bench, username: string, roles: string[]): Promise<void> {
  await bench.http("POST /v3/muster/user/import", { username, passwordHash: PASSWORD_HASH });
  for (const role of roles) await bench.admin.access.addRole(role, username);
}

export async function logIn(bench: Bench, username: string): Promise<Account> {
  const { accessToken } = await bench.admin.access.logIn(username, PASSWORD);
  const admin = new AdminClient({
    address: bench.address,
    accessToken: () => accessToken,
    timeoutMs: 60_000,
  });
  return { accessToken, as: { headers: { accessToken } }, admin };
}

/** Each covers one of the names: by its whole text, its start or its end. */
export function resourcesFor(names: string[], kind: string): string[] {
  return names.map((name, at) => `public:*:${kind}/${[name, `${name}*`, `*${name}`][at % 3]}`);
}
