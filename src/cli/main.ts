#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { resetPasswordCommand } from "./access-reset.js";
import { backupCommand, restoreCommand } from "./backup.js";
import { benchCommand } from "./bench.js";
import { clusterCommand } from "./cluster.js";
import { configCommand } from "./config.js";
import { devCommand } from "./dev.js";
import { doctorCommand } from "./doctor.js";
import { eventsCommand } from "./events.js";
import { exitCodeOf } from "./everyday.js";
import { incidentCommand } from "./incident.js";
import { migrateCommand } from "./migrate.js";
import { namespaceCommand } from "./namespace.js";
import { serveCommand } from "./serve.js";
import { instanceCommand, serviceCommand } from "./service.js";
import { userCommand } from "./user.js";

const { version, description } = createRequire(import.meta.url)("../../../package.json");
const program = new Command("muster").description(description).version(version);
program
  .addCommand(serveCommand())
  .addCommand(devCommand())
  .addCommand(clusterCommand())
  .addCommand(serviceCommand())
  .addCommand(instanceCommand())
  .addCommand(configCommand())
  .addCommand(namespaceCommand())
  .addCommand(userCommand())
  .addCommand(backupCommand())
  .addCommand(restoreCommand())
  .addCommand(eventsCommand())
  .addCommand(incidentCommand())
  .addCommand(doctorCommand())
  .addCommand(migrateCommand())
  .addCommand(resetPasswordCommand())
  .addCommand(benchCommand());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`muster: ${(error as Error).message}`);
  process.exitCode = exitCodeOf(error);
}
