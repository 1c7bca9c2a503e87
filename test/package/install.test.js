/* Installs the package as users do, from the registry that npm is set up for. The git URL installs the last commit. */
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { run } from "../backup/support.js";
import { freePort } from "../support/ports.js";
import { ServerProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

const test = suite("installing outside the checkout, with no compiler");
const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const QUIETLY = ["--no-audit", "--no-fund", "--no-update-notifier", "--prefer-offline"];

const traps = temporaryDirectory();
const sprung = join(traps, "sprung");
for (const tool of [
  "cc",
  "c++",
  "gcc",
  "g++",
  "clang",
  "clang++",
  "make",
  "cmake",
  "python",
  "python3",
  "cargo",
])
  writeFileSync(join(traps, tool), `#!/bin/sh\necho ${tool} >> '${sprung}'\nexit 1\n`, { mode: 0o755 });
/** `npm run` puts the checkout's own tools on the path, and names the checkout in variables. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_(local_)?prefix)/.test(name),
    ),
  ),
  PATH: [
    traps,
    ...process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules")),
  ].join(delimiter),
};

async function succeed(program, args, cwd) {
  const { code, output, stdout } = await run(program, args, { cwd, env });
  assert.equal(code, 0, output);
  return stdout;
}

async function checkInstalled(muster, packageRoot) {
  assert.ok(!existsSync(sprung), `the install ran ${existsSync(sprung) && readFileSync(sprung)}`);
  assert.deepEqual(
    readdirSync(packageRoot).filter((name) => ["src", "test", "bench"].includes(name)),
    [],
  );
  const node = new ServerProcess({
    port: await freePort(),
    env: { PATH: env.PATH, MUSTER_ADMIN_PASSWORD: "installed" },
  });
  node.commandLine = () => [muster, ...ServerProcess.prototype.commandLine.call(node).slice(2)];
  await node.spawn().ready();
  try {
    const page = new URL(`http://${node.address}/nacos/`);
    const html = await (await fetch(page)).text();
    assert.match(html, /<title>Muster/);
    const assets = Array.from(html.matchAll(/(?:src|href)="(\.\/assets\/[^"]+)"/g), ([, path]) => path);
    assert.ok(assets.some((path) => path.endsWith(".js")));
    for (const path of assets) {
      const served = await (await fetch(new URL(path, page))).text();
      assert.equal(served, readFileSync(join(packageRoot, "dist/console", path), "utf8"));
    }
    // These import the package by name, and use gRPC, the log and the config store.
    for (const example of ["configuration.js", "discovery.js"]) {
      const script = join(packageRoot, example);
      writeFileSync(script, readFileSync(join(ROOT, "docs/examples", example)));
      assert.match(await succeed(process.execPath, [script, node.address]), /limit is now 11|calling 127/);
    }
  } finally {
    assert.equal(await node.stop(), 0, node.output);
  }
}

test("a compiler that an install script called would be noticed", async () => {
  const folder = temporaryDirectory();
  writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts: { install: "make || true" } }));
  await succeed("npm", ["install", ...QUIETLY], folder);
  assert.equal(readFileSync(sprung, "utf8"), "make\n");
  rmSync(sprung);
});

test("the tarball, as a global command", async () => {
  const prefix = temporaryDirectory();
  await succeed("npm", ["pack", "--ignore-scripts", "--pack-destination", prefix], ROOT);
  const [tarball] = readdirSync(prefix);
  await succeed("npm", ["install", "--global", "--prefix", prefix, ...QUIETLY, `./${tarball}`], prefix);
  await checkInstalled(join(prefix, "bin/muster"), join(prefix, "lib/node_modules/muster-registry"));
});

test("a git URL, as a project's dependency", async () => {
  const project = temporaryDirectory();
  writeFileSync(join(project, "package.json"), "{}");
  await succeed("npm", ["install", ...QUIETLY, `git+${pathToFileURL(ROOT)}`], project);
  await checkInstalled(
    join(project, "node_modules/.bin/muster"),
    join(project, "node_modules/muster-registry"),
  );
});

test.run();
