import { forEachAtOnce } from "../client/waiting.js";
import { type ConfigKey, configName, type GrayRule, grayName } from "../model/config.js";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import {
  BATCH_CONFIGS,
  type Described,
  describeConfigs,
  publishBatch,
  publishGray,
  readGray,
  type Write,
} from "./muster-configs.js";
import {
  bodyOf,
  type ConfigBody,
  configsOf,
  configText,
  type GrayBody,
  md5Of,
  nacosGraysOf,
  readConfig,
} from "./site-configs.js";
import { isVerdict, type Outcome, type Pass, stateOf } from "./tally.js";

const BATCHES_AT_ONCE = 3;
const READS_AT_ONCE = 8;
/** A batch leaves once it holds this much, so that large configs are not all in memory together. */
const BATCH_CHARACTERS = 2 ** 20;

interface Original {
  body: ConfigBody;
  grays: GrayBody[];
}

/** Enough to tell whether a copy is exact, without the contents. */
interface Print {
  md5: string;
  main: string;
  /** By name. */
  grays: [string, string][];
}

function mainPrint(md5: string, body: ConfigBody): string {
  return md5Of(JSON.stringify({ ...body, content: md5 }));
}

function grayPrint(rule: GrayRule, md5: string, encryptedDataKey: string): [string, string] {
  const audience = rule.kind === "ips" ? rule.ips : rule.kind === "labels" ? rule.labels : [];
  return [grayName(rule), JSON.stringify([md5, encryptedDataKey, audience.map(String).sort()])];
}

function printOfOriginal({ body, grays }: Original): Print {
  const md5 = md5Of(body.content);
  return {
    md5,
    main: mainPrint(md5, body),
    grays: grays.map(({ rule, content, encryptedDataKey }) =>
      grayPrint(rule, md5Of(content), encryptedDataKey),
    ),
  };
}

function printOfCopy({ md5, grays, ...raw }: Described): Print {
  return {
    md5,
    main: mainPrint(md5, bodyOf(raw)),
    grays: grays.map((gray) => grayPrint(gray.rule, gray.md5, gray.encryptedDataKey)),
  };
}

/** A write, and what follows once it is done. */
interface Pending extends Write {
  outcome: Outcome;
  bringGrays(): Promise<void>;
}

/** Nacos gives a config's details and gray versions only one at a time, so each config is read from it once. */
export class ConfigCopier {
  /** From an earlier pass. One holds while the source lists the same MD5. */
  readonly #prints = new Map<ConfigKey, Print>();

  constructor(
    private readonly grayTags: readonly string[],
    private readonly progress: (namespace: string, done: number, total: number) => void,
  ) {}

  async bring(pass: Pass, namespace: string): Promise<void> {
    const md5s = await configsOf(pass.source, namespace);
    const keys = [...md5s.keys()];
    const batches = Array.from({ length: Math.ceil(keys.length / BATCH_CONFIGS) }, (_none, at) =>
      keys.slice(at * BATCH_CONFIGS, (at + 1) * BATCH_CONFIGS),
    );
    let done = 0;
    await forEachAtOnce(batches, BATCHES_AT_ONCE, async (batch) => {
      await this.#bringBatch(pass, batch, md5s);
      done += batch.length;
      this.progress(namespace, done, keys.length);
    });
    for (const key of (await configsOf(pass.target, namespace)).keys())
      if (!md5s.has(key)) pass.tally.noteExtra("config", configText(configName(key)));
    if (namespace !== DEFAULT_NAMESPACE || pass.source.hasV3) return;
    for (const key of (await configsOf(pass.source, namespace, DEFAULT_NAMESPACE)).keys()) {
      const reason =
        'Nacos keeps it under the tenant "public", apart from the default namespace; publish it again';
      pass.tally.record("config", configText(configName(key)), "failed", reason);
    }
  }

  async #bringBatch(pass: Pass, keys: ConfigKey[], md5s: Map<ConfigKey, string>): Promise<void> {
    const { source, target, tally } = pass;
    const isKnown = (key: ConfigKey): boolean =>
      !tally.writes && this.#prints.get(key)?.md5 === md5s.get(key);
    let copies: (Described | null)[];
    try {
      copies = await describeConfigs(target, keys, false);
    } catch (error) {
      if (!isVerdict(error)) throw error;
      // One name that Muster does not allow refuses them all.
      if (keys.length > 1) for (const key of keys) await this.#bringBatch(pass, [key], md5s);
      else tally.record("config", configText(configName(keys[0] as ConfigKey)), "failed", error.message);
      return;
    }
    const described =
      source.isMuster && !keys.every(isKnown) ? await describeConfigs(source, keys, true) : [];

    const pending: Pending[] = [];
    let characters = 0;
    await forEachAtOnce(keys.entries(), READS_AT_ONCE, async ([at, key]) => {
      const name = configName(key);
      const text = configText(name);
      const original = isKnown(key)
        ? undefined
        : await tally.read("config", text, () => this.#read(pass, key, described[at]));
      if (original) this.#prints.set(key, printOfOriginal(original));
      else if (!isKnown(key)) return;

      const print = this.#prints.get(key) as Print;
      const copy = copies[at] ? printOfCopy(copies[at]) : undefined;
      for (const [gray] of copy?.grays ?? [])
        if (!print.grays.some(([kept]) => kept === gray)) tally.noteExtra("gray version", `${text} ${gray}`);
      const state = stateOf(copy, ({ main }) => main === print.main);
      const bringGrays = (): Promise<void> => this.#bringGrays(pass, key, print, copy, original);
      const outcome = tally.decide("config", text, state);
      if (!outcome || !original) {
        // On a config that stays different, a gray version would be a version of something else.
        if (state !== "differs" || !tally.writes) await bringGrays();
        return;
      }
      pending.push({ name, body: original.body, casMd5: copy?.md5, outcome, bringGrays });
      characters += original.body.content.length;
      if (characters < BATCH_CHARACTERS) return;
      characters = 0;
      await this.#write(pass, pending.splice(0));
    });
    await this.#write(pass, pending);
  }

  async #read({ source }: Pass, key: ConfigKey, described?: Described | null): Promise<Original | undefined> {
    const name = configName(key);
    const body = described?.content ? bodyOf(described) : await readConfig(source, name);
    if (!body) return undefined;
    if (!source.isMuster) return { body, grays: await nacosGraysOf(source, name, this.grayTags) };
    return {
      body,
      grays: await Promise.all((described?.grays ?? []).map(({ rule }) => readGray(source, name, rule))),
    };
  }

  async #write(pass: Pass, writes: Pending[]): Promise<void> {
    const [first] = writes;
    if (!first) return;
    try {
      await publishBatch(pass.target, writes);
    } catch (error) {
      if (!isVerdict(error)) throw error;
      if (writes.length === 1)
        return pass.tally.record("config", configText(first.name), "failed", error.message);
      const half = Math.ceil(writes.length / 2);
      await this.#write(pass, writes.slice(0, half));
      return this.#write(pass, writes.slice(half));
    }
    for (const { name, outcome } of writes) pass.tally.record("config", configText(name), outcome);
    await forEachAtOnce(writes, READS_AT_ONCE, (write) => write.bringGrays());
  }

  /** The original is at hand in every pass that writes. */
  async #bringGrays(
    { target, tally }: Pass,
    key: ConfigKey,
    print: Print,
    copy: Print | undefined,
    original: Original | undefined,
  ): Promise<void> {
    for (const [at, [gray, wanted]] of print.grays.entries()) {
      const name = configName(key);
      const state = stateOf(new Map(copy?.grays).get(gray), (held) => held === wanted);
      await tally.bring("gray version", `${configText(name)} ${gray}`, state, () => {
        const { body, grays } = original as Original;
        return publishGray(target, name, body.type, grays[at] as GrayBody);
      });
    }
  }
}
