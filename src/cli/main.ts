#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { resetPasswordCommand } from "./access-reset.js";
import { benchCommand } from "./bench.js";
import { clusterCommand } from "./cluster.js";
import { devCommand } from "./dev.js";
import { serveCommand } from "./serve.js";

const { version, description } = createRequire(import.meta.url)("../../../package.json");
const program = new Command("muster").description(description).version(version);
program
  .addCommand(serveCommand())
  .addCommand(devCommand())
  .addCommand(clusterCommand())
  .addCommand(resetPasswordCommand())
  .addCommand(benchCommand());

try {
  await program.parseAsync();
} catch (error) {
  console.error(`muster: ${(error as Error).message}`);
  process.exitCode = 1;
}
