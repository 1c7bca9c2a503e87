import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MusterClient } from "muster-registry/client";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";

const open = [];

/** A client that uses no disk unless told to, and keeps its warnings in `warnings`. */
export function newClient(options) {
  const warnings = [];
  const client = new MusterClient({
    cacheDir: false,
    onWarning: ({ message }) => warnings.push(message),
    ...options,
  });
  open.push(client);
  return Object.assign(client, { warnings });
}

export function closeClients() {
  return Promise.all(open.splice(0).map((client) => client.close()));
}

export const at = (port, fields) => ({ ip: "127.0.0.1", port, ...fields });
export const ports = (instances) => instances.map(({ port }) => port).sort((a, b) => a - b);

export function becomes(read, expected, timeoutMs) {
  return eventually(async () => assert.equal(await read(), expected), timeoutMs);
}

export function failure(promise) {
  return promise.then(
    () => assert.unreachable("it should have failed"),
    (error) => error,
  );
}

export function putFile({ directory }, path, content) {
  mkdirSync(dirname(join(directory, path)), { recursive: true });
  writeFileSync(join(directory, path), content);
}
