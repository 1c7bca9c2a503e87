#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";

/** Only the one that is named is loaded: the rest would cost every node start-up time and memory. */
const COMMANDS: Record<string, () => Promise<Command>> = {
  serve: async () => (await import("./serve.js")).serveCommand(),
  dev: async () => (await import("./dev.js")).devCommand(),
  cluster: async () => (await import("./cluster.js")).clusterCommand(),
  service: async () => (await import("./service.js")).serviceCommand(),
  instance: async () => (await import("./service.js")).instanceCommand(),
  config: async () => (await import("./config.js")).configCommand(),
  namespace: async () => (await import("./namespace.js")).namespaceCommand(),
  user: async () => (await import("./user.js")).userCommand(),
  backup: async () => (await import("./backup.js")).backupCommand(),
  restore: async () => (await import("./backup.js")).restoreCommand(),
  events: async () => (await import("./events.js")).eventsCommand(),
  incident: async () => (await import("./incident.js")).incidentCommand(),
  doctor: async () => (await import("./doctor.js")).doctorCommand(),
  migrate: async () => (await import("./migrate.js")).migrateCommand(),
  "reset-password": async () => (await import("./access-reset.js")).resetPasswordCommand(),
  bench: async () => (await import("./bench.js")).benchCommand(),
};

const { version, description } = createRequire(import.meta.url)("../../../package.json");
const program = new Command("muster").description(description).version(version);
const named = Object.entries(COMMANDS).find(([name]) => name === process.argv[2])?.[1];
for (const load of named ? [named] : Object.values(COMMANDS)) program.addCommand(await load());

try {
  await program.parseAsync();
} catch (error) {
  const { exitCodeOf, messageOf } = await import("./everyday.js");
  console.error(`muster: ${messageOf(error as Error)}`);
  process.exitCode = exitCodeOf(error);
}
