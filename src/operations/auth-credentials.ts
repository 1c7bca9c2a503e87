import type { Caller } from "./caller.js";

export interface Password {
  username: string;
  password: string;
}

/** A token, or a name and a password. */
export type Credentials = string | Password;

function header({ headers }: Caller, name: string, overHttp: string): string | undefined {
  const value = headers[name] ?? headers[overHttp];
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Prometheus sends a password this way. */
function basic(encoded: string): Password {
  const [username = "", ...rest] = Buffer.from(encoded, "base64").toString().split(":");
  return { username, password: rest.join(":") };
}

/** In Nacos's order. */
export function credentialsOf(caller: Caller): Credentials | undefined {
  const [, scheme, given] =
    /^(bearer|basic) +(\S+)$/i.exec(header(caller, "Authorization", "authorization") ?? "") ?? [];
  if (scheme?.toLowerCase() === "bearer") return given;
  const token = header(caller, "accessToken", "accesstoken") || caller.parameter?.("accessToken");
  if (token) return token;
  if (given) return basic(given);
  const username = header(caller, "username", "username") || caller.parameter?.("username");
  const password = header(caller, "password", "password") || caller.parameter?.("password");
  return username && password ? { username, password } : undefined;
}
