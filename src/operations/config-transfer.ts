import { z } from "zod";
import { quote, ServerError } from "../base/errors.js";
import { listing } from "../model/access.js";
import { type ConfigItem, configKey, type Origin } from "../model/config.js";
import type { ConfigWrite, ImportPolicy } from "../model/config-commands.js";
import { filterFields, onAllMatches, present } from "./config-catalog.js";
import {
  authorField,
  configClaim,
  configNamespace,
  contentFields,
  dataId,
  nameFields,
  originOf,
  writeOf,
} from "./config-fields.js";
import { currentConfigs, describeAll, propose } from "./config-state.js";
import { MAX_CONFIGS_PER_ENTRY } from "./config-writes.js";
import { groupName, listOf, text, unsetAs } from "./fields.js";
import { InputError } from "./input-error.js";
import { operation } from "./operation.js";
import type { Services } from "./services.js";

/* Many configs at a time, as plain lists. Archives are the business of the door. */

const MAX_CONFIGS = 50_000;
const ENTRY_BYTES = 2 * 2 ** 20;

interface Named {
  group: string;
  dataId: string;
}

export interface ImportReport {
  imported: number;
  /** Those that existed under "skip", and those not reached under "abort". */
  skipped: Named[];
  failed: (Named & { reason: string })[];
}

type Candidate = Named & ({ write: ConfigWrite } | { reason: string });

const policy = unsetAs(
  z.enum(["abort", "skip", "overwrite"], 'must be "abort", "skip" or "overwrite"'),
  "abort",
);
const importable = z.object({ ...nameFields, ...contentFields });

function candidateOf(namespace: string, entry: Named): Candidate {
  const { group, dataId } = entry;
  const parsed = importable.safeParse({ ...entry, namespace }, { reportInput: true });
  if (parsed.success) return { group, dataId, write: writeOf(parsed.data) };
  return { group, dataId, reason: new InputError(parsed.error.issues[0] as z.core.$ZodIssue).message };
}

/** Asked only once the writes are permitted: who may write there need not be able to read, and others learn nothing. */
async function requireNamespace(services: Services, id: string): Promise<void> {
  const { declared, configCount } = await (await currentConfigs(services)).ask("namespace", id);
  if (!declared && configCount === 0) throw new ServerError("not-found", `no such namespace: ${quote(id)}`);
}

/** Checks an entry's worth at a time, so that neither the acceptor nor the state thread is held for long. */
async function importAll(
  services: Services,
  candidates: Iterable<Candidate>,
  policy: ImportPolicy,
  origin: Origin,
): Promise<ImportReport> {
  const report: ImportReport = { imported: 0, skipped: [], failed: [] };
  let batch: (Named & { write: ConfigWrite })[] = [];
  let bytes = 0;
  let aborted = false;
  const send = async (): Promise<void> => {
    const writes = batch.map(({ write }) => write);
    const made = aborted
      ? []
      : await propose(services, "import", { writes, policy, origin }).catch(interrupted);
    batch.forEach(({ group, dataId }, at) => {
      if (made[at]) report.imported++;
      else if (made[at] === undefined || policy === "skip") report.skipped.push({ group, dataId });
      else report.failed.push({ group, dataId, reason: "it exists already" });
    });
    aborted ||= policy === "abort" && made.includes(false);
    batch = [];
    bytes = 0;
  };
  const interrupted = (error: ServerError): never => {
    if (report.imported === 0) throw error;
    throw new ServerError(
      "outcome-unknown",
      `stopped after at least ${report.imported} configs: ${error.message}`,
    );
  };
  for (const candidate of candidates) {
    if ("reason" in candidate) {
      report.failed.push(candidate);
      continue;
    }
    batch.push(candidate);
    bytes += candidate.write.content.length + (candidate.write.details.schema?.length ?? 0);
    if (bytes >= ENTRY_BYTES || batch.length === MAX_CONFIGS_PER_ENTRY) await send();
  }
  if (batch.length > 0) await send();
  return report;
}

/** Every match with its content. To export by id, use `findConfigs`. */
export const exportConfigs = operation({
  name: "config.export",
  input: z.object(filterFields),
  claims: onAllMatches,
  async handle(filter, _caller, services, { grants }) {
    const configs = await currentConfigs(services);
    const { totalCount, items } = await configs.ask("search", {
      filter: { ...filter, grants },
      range: { offset: 0, limit: MAX_CONFIGS },
    });
    if (totalCount > MAX_CONFIGS)
      throw new ServerError(
        "invalid",
        `${totalCount} configs match, and at most ${MAX_CONFIGS} can be exported at a time`,
      );
    return present(await describeAll(configs, items, true));
  },
});

/** Refuses whom `exportConfigs` would, before anything is spent on the archive. */
export const admitExport = operation({
  name: "config.admit-export",
  input: exportConfigs.input,
  claims: onAllMatches,
  handle(): void {},
});

/** Refuses one who could import nothing, before the archive is read. */
export const admitImport = operation({
  name: "config.admit-import",
  input: z.object({ namespace: configNamespace }),
  claims: ({ namespace }) => [{ ...listing("config", namespace), action: "write-some" }],
  handle(): void {},
});

/** Each entry has the fields of a publish. One that is not valid is reported, and the others go in. */
export const importConfigs = operation({
  name: "config.import",
  input: z.object({
    namespace: configNamespace,
    configs: listOf(z.looseObject({ group: text(4096), dataId: text(4096) }), MAX_CONFIGS),
    policy,
    ...authorField,
  }),
  claims: ({ namespace, configs }) =>
    configs.map(({ group, dataId }) => configClaim("write", { namespace, group, dataId })),
  async handle(input, caller, services) {
    await requireNamespace(services, input.namespace);
    function* candidates(): Generator<Candidate> {
      for (const entry of input.configs) yield candidateOf(input.namespace, entry);
    }
    return importAll(services, candidates(), input.policy, originOf(input, caller, services));
  },
});

function cloneOf(namespace: string, target: Named, source: ConfigItem | undefined): Candidate {
  if (!source) return { ...target, reason: "its source does not exist" };
  const { content, type, encryptedDataKey, details } = source;
  const entry = {
    ...target,
    ...details,
    configTags: details.tags?.join(","),
    content,
    type,
    encryptedDataKey,
  };
  return candidateOf(namespace, entry);
}

/** Copies configs into a namespace, each under its own name or a new one. */
export const cloneConfigs = operation({
  name: "config.clone",
  input: z.object({
    namespace: configNamespace,
    configs: listOf(
      z
        .object({
          source: z.object(nameFields),
          group: unsetAs(groupName, undefined),
          dataId: unsetAs(dataId, undefined),
        })
        .transform(({ source, group = source.group, dataId = source.dataId }) => ({
          source,
          target: { group, dataId },
        })),
      MAX_CONFIGS,
    ),
    policy,
    ...authorField,
  }),
  claims: ({ namespace, configs }) =>
    configs.flatMap(({ source, target }) => [
      configClaim("read", source),
      configClaim("write", { namespace, ...target }),
    ]),
  async handle(input, caller, services) {
    await requireNamespace(services, input.namespace);
    const keys = input.configs.map(({ source }) => configKey(source));
    const sources = await describeAll(await currentConfigs(services), keys, true);
    function* candidates(): Generator<Candidate> {
      for (const [at, { target }] of input.configs.entries())
        yield cloneOf(input.namespace, target, sources[at]);
    }
    return importAll(services, candidates(), input.policy, originOf(input, caller, services));
  },
});
