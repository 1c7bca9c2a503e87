import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigMirror, type ConfigMirrorOptions } from "./config-mirror.js";
import { InstanceMirror } from "./instance-mirror.js";
import { Journal } from "./journal.js";
import { type Following, Side } from "./side.js";
import { isUnavailable, Site, type SiteOptions } from "./site.js";
import { inRounds } from "./work.js";

export interface FollowOptions extends ConfigMirrorOptions, Pick<Following, "holdMs" | "settleMs"> {
  from: SiteOptions;
  to: SiteOptions;
  /** The tag on the copies of the source's instances. */
  name: string;
  namespaces?: readonly string[] | undefined;
  configs: "forward" | "back" | "off";
  pollMs?: number;
  signal: AbortSignal;
  log(line: string): void;
}

const TARGET_NAME = "muster";
const POLL_MS = 1000;
/** Nacos lists a new instance half a second after it took it. */
const MARKER_WAIT = { times: 20, pauseMs: 100 };

/** A side that is down may come back, and the other's copies need renewing meanwhile. A refusal is a mistake. */
async function greet(side: Side, attach: () => void): Promise<void> {
  try {
    await side.site.identify();
    attach();
    for (let times = 0; times < MARKER_WAIT.times; times++) {
      await side.witness.check();
      if (side.witness.standing !== "shaken") break;
      await sleep(MARKER_WAIT.pauseMs);
    }
    await side.readNamespaces();
  } catch (error) {
    if (!isUnavailable(error)) throw error;
  }
}

/** Mirrors until the signal aborts. It leaves its copies in place, for the next mirror to take over. */
export async function follow(options: FollowOptions): Promise<void> {
  const ending = new AbortController();
  const signal = AbortSignal.any([options.signal, ending.signal]);
  setMaxListeners(0, signal);
  const { namespaces, holdMs, settleMs, pollMs = POLL_MS, configs } = options;
  const journal = new Journal(options.log, signal);
  const following: Following = { namespaces, holdMs, settleMs, pollMs, journal, signal };
  const source = new Side(new Site(options.from), options.name, following);
  const target = new Side(new Site(options.to), TARGET_NAME, following);
  source.witness.opposite = target.witness;
  const sides: [Side, Side] = [source, target];
  const [from, to] = configs === "back" ? [target, source] : sides;
  const instances = new InstanceMirror(sides, following);
  const configMirror = configs === "off" ? undefined : new ConfigMirror(from, to, following, options);

  const attached = new Set<Side>();
  const attach = (side: Side): void => {
    if (attached.has(side)) return;
    attached.add(side);
    instances.attach(side);
    configMirror?.attach(side);
  };
  const check = (side: Side): Promise<unknown> =>
    journal.attempt(`reach ${side.name}`, async () => {
      // It may have come back as another version.
      if (!side.isUp) await side.site.identify();
      attach(side);
      await side.witness.check();
    });
  const close = (): Promise<unknown> => Promise.all(sides.map((side) => side.close()));
  signal.addEventListener("abort", close);

  try {
    for (const side of [target, source]) await greet(side, () => attach(side));
    const running = [...sides.map((side) => inRounds(pollMs, signal, () => check(side))), instances.run()];
    await Promise.all([instances.catchUp(), configMirror?.catchUp()]);
    const down = sides.filter((side) => !side.isUp).map((side) => `; waiting for ${side.name}`);
    const carried = configMirror ? `configs from ${from.name} to ${to.name}` : "no configs";
    journal.tell(`following: instances both ways, ${carried}${down.join("")}`);
    await Promise.all([...running, configMirror?.run()]);
  } finally {
    ending.abort();
    await close();
  }
}
