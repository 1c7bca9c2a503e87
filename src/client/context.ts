import type { Link } from "./link.js";
import type { LocalFiles } from "./local-files.js";
import type { CallOptions } from "./options.js";

/** What the naming half and the config half of a client are each given. */
export interface Context {
  link: Link;
  files: LocalFiles;
  namespace: string;
  group: string;
  protectFromEmpty: boolean;
  pollMs: number;
  relistenMs: number;
  refreshMs: number;
}

/** `group@@name`: a service or a config within the client's namespace. */
export type Key = string;

const SEPARATOR = "@@";

export function joinKey(group: unknown, name: unknown): Key {
  return `${group}${SEPARATOR}${name}`;
}

/** For a call of the application's, which it also refuses if the client is closed or the call aborted. */
export function keyFor(context: Context, name: string, { group = context.group, signal }: CallOptions): Key {
  context.link.settings.closing.throwIfAborted();
  signal?.throwIfAborted();
  if (typeof name !== "string" || name === "") throw new TypeError("a service or a config needs a name");
  if (!/^[^@]+$/.test(group)) throw new TypeError(`${JSON.stringify(group)} is not a group's name`);
  return joinKey(group, name);
}

export function splitKey(key: Key): [group: string, name: string] {
  const at = key.indexOf(SEPARATOR);
  return [key.slice(0, at), key.slice(at + SEPARATOR.length)];
}

/** How naming requests name a service. */
export function serviceFields({ namespace }: Context, key: Key): object {
  const [groupName, serviceName] = splitKey(key);
  return { namespace, groupName, serviceName };
}
