import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";
import { run } from "../backup/support.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { MUSTER, ServerProcess } from "../support/process.js";
import { metric, temporaryDirectory } from "../support/server.js";

export const deployed = (name) => fileURLToPath(new URL(`../../docs/deploy/${name}`, import.meta.url));
export const CHART = deployed("helm/muster");
export const REQUIRED_VALUES = ["--set", "image=muster:test,secretName=muster"];
export const SECRETS = { clusterSecret: "a secret for tests on loopback", adminPassword: "deployed" };
const FAKE_DNS = fileURLToPath(new URL("../faults/operations-dns.cjs", import.meta.url));

/** The suite's `test`, or its `skip` with a complaint if a program is not installed. */
export function needing(test, ...programs) {
  const missing = programs.filter((program) => spawnSync("sh", ["-c", `command -v ${program}`]).status !== 0);
  if (missing.length > 0) console.error(`SKIPPED: a test needs ${missing.join(" and ")} on the path`);
  return missing.length > 0 ? test.skip : test;
}

export async function outputOf(program, args, env = {}) {
  const { code, stdout, output } = await run(program, args, { env: { ...process.env, ...env } });
  assert.equal(code, 0, output);
  return stdout;
}

export async function renderChart(...flags) {
  const text = await outputOf("helm", ["template", "muster", CHART, ...REQUIRED_VALUES, ...flags]);
  return parseAllDocuments(text).map((document) => document.toJS());
}

const dockerfile = readFileSync(deployed("Dockerfile"), "utf8");
const instruction = (name) => new RegExp(`^${name} (.*)`, "m").exec(dockerfile)[1];
export const IMAGE = {
  env: Object.fromEntries(
    instruction("ENV")
      .split(" ")
      .map((pair) => pair.split("=")),
  ),
  entrypoint: JSON.parse(instruction("ENTRYPOINT")),
  args: JSON.parse(instruction("CMD")),
  healthCheck: JSON.parse(instruction(" +CMD")),
};

/**
 * Stands in for machines or containers. Each gets a loopback address, a name and a root folder, and the
 * commands and variables of a deployment are changed only to point at those and at a free port, and to use one thread.
 */
export class Site {
  machines = [];
  #names = {};
  #folder = temporaryDirectory();

  constructor(port) {
    this.port = port;
    const script = `#!/bin/sh\nexec '${process.execPath}' '${MUSTER}' "$@"\n`;
    writeFileSync(join(this.#folder, "muster"), script, { mode: 0o755 });
  }

  add(name, command, variables) {
    const ip = `127.0.0.${this.machines.length + 1}`;
    const root = temporaryDirectory();
    const local = (text) =>
      text
        .replaceAll(":8848", `.test:${this.port}`)
        .replace(/^8848$/, this.port)
        .replace("0.0.0.0", ip)
        .replace(/^\/(var|etc)\//, `${root}$&`);
    this.#names[`${name}.test`] = [ip];
    writeFileSync(join(this.#folder, "names"), JSON.stringify(this.#names));
    const env = {
      ...Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, local(value)])),
      MUSTER_ACCEPTORS: "1",
      MUSTER_PLACEMENT: "single",
      PATH: `${this.#folder}:${process.env.PATH}`,
      NODE_OPTIONS: `--require ${JSON.stringify(FAKE_DNS)}`,
      TEST_NAMES: join(this.#folder, "names"),
    };
    const machine = Object.assign(new ServerProcess({ port: this.port, env }), {
      address: `${ip}:${this.port}`,
      local,
      commandLine: () => command.map(local),
      run: ([program, ...args]) => outputOf(program, args.map(local), env),
    });
    this.machines.push(machine);
    return machine;
  }

  /** As an operator would check it: with the command, logged in. */
  async allVote() {
    const [{ address }] = this.machines;
    const count = this.machines.length;
    await Promise.all(this.machines.map((machine) => machine.ready()));
    await eventually(
      async () => assert.equal(await metric({ address }, "muster_raft_voters"), count),
      60_000,
    );
    await eventually(async () => {
      const env = { MUSTER_PASSWORD: SECRETS.adminPassword };
      const status = await outputOf(
        process.execPath,
        [MUSTER, "cluster", "status", "--address", address],
        env,
      );
      assert.match(status, new RegExp(`${count} of ${count} voters answer`));
    }, 60_000);
  }

  async stop() {
    for (const machine of this.machines) assert.equal(await machine.stop(), 0, machine.output);
  }
}

export async function withSite(body) {
  const site = new Site(await freePort());
  try {
    await body(site);
  } finally {
    await Promise.all(site.machines.map((machine) => machine.child && machine.stop("SIGKILL")));
  }
}
