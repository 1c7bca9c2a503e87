/*
 * The Go, Python and Rust SDKs, each behind a small program that takes the same calls. A call is
 * `{target, method, args}`, where `target` names a pair of naming and config clients.
 *
 *     method                  args                               result
 *     open                    servers, namespace, username, password
 *     register, deregister    name, group, instance              true
 *     batch                   name, group, instances             true
 *     query                   name, group                        the instances
 *     services                group                              their names
 *     subscribe               name, group, listener              events of {instances}
 *     get                     name, group                        the content, or "" if there is none
 *     publish                 name, group, content, casMd5       true
 *     remove                  name, group                        true
 *     listen                  name, group, listener              events of what `get` would give
 */
import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { built, CACHE, source } from "./builds.js";
import { GROUP } from "./checks.js";
import { LineProcess } from "./line-process.js";

async function go() {
  const sources = ["go.mod", "go.sum", "main.go"].map((file) => source(`go/${file}`));
  const unoptimized = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s"];
  const folder = await built({ name: "go", tool: "go", sources }, (folder, go) =>
    go(["build", "-buildvcs=false", ...unoptimized, "-o", folder, "."], {
      cwd: source("go"),
      env: { ...process.env, CGO_ENABLED: "0" },
    }),
  );
  return { command: [join(folder, "driver")] };
}

async function python(name) {
  const requirements = source(`python/${name}.txt`);
  const packages = await built(
    { name: `python-${name}`, tool: "python3", sources: [requirements] },
    (folder, python) =>
      python(["-m", "pip", "install", "--no-deps", "--no-compile", "--target", folder, "-r", requirements]),
  );
  return {
    // -S leaves out the packages that are installed on the machine.
    command: ["python3", "-S", "-W", "ignore", source(`python/${name}.py`)],
    env: {
      PYTHONPATH: packages,
      PYTHONPYCACHEPREFIX: join(CACHE, "pycache"),
      PYTHONUTF8: "1",
      GRPC_VERBOSITY: "NONE",
    },
  };
}

async function rust() {
  const sources = ["Cargo.toml", "Cargo.lock", "src/main.rs", "loopback/lib.rs"].map((file) =>
    source(`rust/${file}`),
  );
  const target = join(CACHE, "cargo");
  const folder = await built({ name: "rust", tool: "cargo", sources }, async (folder, cargo) => {
    await cargo(["build", "--locked", "--target-dir", target], { cwd: source("rust") });
    await copyFile(join(target, "debug", "driver"), join(folder, "driver"));
  });
  return { command: [join(folder, "driver")] };
}

/**
 * `overHttp` marks the client that holds no connection, and lacks batches, compare-and-set and a list of services.
 * `hearsOnlyEdits` marks one that calls no listener for a config's creation or removal, and that after a
 * reconnection listens again only at its next round, once a minute.
 * `mayGoDeaf` marks one that may never listen on its new connection, if it reconnects twice in a row: its
 * `update_subscribe_cache` overwrites the mark that a disconnection leaves, and closing a channel cancels
 * `_execute_config_listen_task` along with the call that it awaits. The new server never learns of the listener.
 */
export const DRIVERS = [
  { title: "Go", build: go },
  { title: "Python over gRPC", build: () => python("over_grpc"), mayGoDeaf: true },
  { title: "Python over HTTP", build: () => python("over_http"), overHttp: true },
  { title: "Rust", build: rust, slow: true, hearsOnlyEdits: true },
];

/** Builds a driver on first use, and starts it. `open` gives a client, whose methods take a name and the other args. */
export async function startDriver({ build, ...traits }) {
  const { command, env } = await build();
  const driver = await LineProcess.start(
    traits.title,
    () => command,
    (home) => ({ ...env, HOME: home, TMPDIR: home }),
  );

  async function open(settings) {
    const target = driver.newName("client");
    await driver.call({ target, method: "open", args: settings });
    const caller = (method) => (name, args) =>
      driver.call({ target, method, args: { name, group: GROUP, ...args } });
    const listening = (method) => async (name) => {
      const listener = driver.listener();
      await caller(method)(name, { listener: listener.name });
      return listener;
    };
    const plain = ["register", "deregister", "batch", "query", "services", "get", "publish", "remove"];
    return {
      ...Object.fromEntries(plain.map((method) => [method, caller(method)])),
      subscribe: listening("subscribe"),
      listen: listening("listen"),
    };
  }

  return { ...traits, open, end: () => driver.end() };
}
