import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import { bringAccess } from "./copy-access.js";
import { ConfigCopier } from "./copy-configs.js";
import { bringServices } from "./copy-services.js";
import { Site, type SiteOptions } from "./site.js";
import { namespacesWithConfigs } from "./site-configs.js";
import { createNamespace, namespacesOf } from "./site-namespaces.js";
import {
  type Counts,
  type Finding,
  isVerdict,
  KINDS,
  type Kind,
  type Pass,
  stateOf,
  Tally,
} from "./tally.js";
import type { UserExport } from "./user-export.js";

export type Part = "namespaces" | "configs" | "services" | "users";

export interface CopyOptions {
  from: SiteOptions;
  to: SiteOptions;
  /** Without these, all that the source lists. */
  namespaces?: readonly string[] | undefined;
  /** Without these, every part. */
  only?: readonly Part[] | undefined;
  users?: UserExport | undefined;
  grayTags?: readonly string[] | undefined;
  dryRun?: boolean | undefined;
  overwrite?: boolean | undefined;
  progress(line: string): void;
}

export interface CopyReport {
  counts: [Kind, Counts][];
  /** In a dry run, what would be written. */
  planned: Finding[];
  /** All that the target does not hold as the source does. In a dry run, all that it would not. */
  notBrought: Finding[];
  notes: string[];
}

const RETRIES = 3;
const PROGRESS_MS = 2000;
const REASONS = {
  differs: "the target has another; --overwrite replaces it",
  changed: "it changed during the copy; run the command again",
};

async function bringNamespaces({ source, target, tally }: Pass, ids: readonly string[]): Promise<void> {
  const held = new Map((await namespacesOf(target)).map((namespace) => [namespace.id, namespace]));
  for (const namespace of await namespacesOf(source)) {
    const { id, name, description } = namespace;
    if (id === DEFAULT_NAMESPACE || !ids.includes(id) || !(await isDeclared(source, id))) continue;
    const copy = (await isDeclared(target, id)) ? held.get(id) : undefined;
    const state = stateOf(copy, (one) => one.name === name && one.description === description);
    await tally.bring("namespace", id, state, () =>
      copy
        ? target.call("PUT /v3/admin/core/namespace", {
            namespaceId: id,
            namespaceName: name,
            namespaceDesc: description,
          })
        : createNamespace(target, namespace),
    );
  }
}

/** Muster also lists a namespace that nobody created, if it holds configs. */
async function isDeclared(site: Site, namespaceId: string): Promise<boolean> {
  return (
    !site.isMuster || (await site.call<number>("GET /v3/admin/core/namespace/check", { namespaceId })) > 0
  );
}

/** What the source may hold where the copy does not look. */
async function blindSpots(source: Site, options: CopyOptions, wantsConfigs: boolean): Promise<string[]> {
  const listed = new Set((await namespacesOf(source)).map(({ id }) => id));
  const notes = (options.namespaces ?? [])
    .filter((id) => !listed.has(id))
    .map((id) => `the source lists no namespace with the id ${id}`);
  if (!wantsConfigs || source.isMuster) return notes;
  if (!options.grayTags?.length) {
    const hidden = source.isSince("2.5") ? "that are older than its history" : "before 2.5";
    notes.push(`Nacos cannot list tagged gray versions ${hidden}: name any tags in use with --gray-tags`);
  }
  if (source.isNacos3)
    notes.push("Nacos 3 does not show a config's use, effect and schema, so they stay behind");
  if (options.namespaces) return notes;
  try {
    for (const id of await namespacesWithConfigs(source))
      if (!listed.has(id))
        notes.push(
          `namespace ${id} has configs, but was deleted or never created: --namespace ${id} brings it`,
        );
  } catch (error) {
    if (!isVerdict(error)) throw error;
    notes.push(`cannot look for configs in namespaces that nobody created: ${error.message}`);
  }
  return notes;
}

function sorted(findings: Finding[]): Finding[] {
  return findings.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || (a.name < b.name ? -1 : 1));
}

const isWrite = ({ outcome }: Finding): boolean => outcome === "copied" || outcome === "replaced";

/** The comparison says what is amiss, and the pass that wrote says why. */
function reportOf(first: Tally, comparison: Tally | undefined): CopyReport {
  const idOf = ({ kind, name }: Finding): string => `${kind} ${name}`;
  const earlier = new Map(first.findings.map((finding) => [idOf(finding), finding]));
  const amiss = comparison?.findings ?? first.findings.filter((finding) => !isWrite(finding));
  const notBrought = amiss.map((finding) => {
    const { outcome, reason } = earlier.get(idOf(finding)) ?? finding;
    return {
      ...finding,
      outcome,
      reason: reason ?? (outcome === "differs" ? REASONS.differs : REASONS.changed),
    };
  });
  return {
    counts: [...first.counts].sort(([a], [b]) => KINDS.indexOf(a) - KINDS.indexOf(b)),
    planned: sorted(first.findings.filter(isWrite)),
    notBrought: sorted(notBrought),
    notes: first.notes.sort(),
  };
}

async function copyBetween(source: Site, target: Site, options: CopyOptions): Promise<CopyReport> {
  const { progress, grayTags = [], dryRun = false, overwrite = false } = options;
  const wants = (part: Part): boolean => options.only?.includes(part) ?? true;
  for (const site of [source, target]) await site.identify();
  if (!target.isMuster) throw new Error(`${target.url} is a Nacos: --address must name a Muster`);
  progress(
    `from ${source.product.name} ${source.product.version} at ${source.url} to Muster at ${target.url}`,
  );

  let toldMs = performance.now();
  const configs = new ConfigCopier(grayTags, (namespace, done, total) => {
    if (done < total && performance.now() - toldMs < PROGRESS_MS) return;
    toldMs = performance.now();
    progress(`  ${namespace}: ${done} of ${total} configs`);
  });
  const walk = async (doing: string, tally: Tally): Promise<Tally> => {
    const pass = { source, target, tally };
    const ids = options.namespaces ?? (await namespacesOf(source)).map(({ id }) => id);
    const parts: Record<Part, () => Promise<void>> = {
      namespaces: () => bringNamespaces(pass, ids),
      async configs() {
        for (const id of ids) await configs.bring(pass, id);
      },
      async services() {
        for (const id of ids) await bringServices(pass, id);
      },
      users: () => bringAccess(pass, options.users),
    };
    for (const [part, bring] of Object.entries(parts)) {
      if (!wants(part as Part)) continue;
      progress(`${doing} ${part}`);
      await bring();
    }
    return tally;
  };

  const first = await walk(dryRun ? "reading" : "copying", new Tally(!dryRun, overwrite));
  first.notes.push(...(await blindSpots(source, options, wants("configs"))));
  return reportOf(first, dryRun ? undefined : await walk("comparing", new Tally(false, overwrite)));
}

/** Brings all that is durable, then reads both sides again and compares them. It only ever reads the source. */
export async function copy(options: CopyOptions): Promise<CopyReport> {
  const [source, target] = [options.from, options.to].map(
    (site) => new Site({ ...site, retries: RETRIES }),
  ) as [Site, Site];
  try {
    return await copyBetween(source, target, options);
  } finally {
    source.close();
    target.close();
  }
}
