import type { FuzzyKind, FuzzyName } from "../model/fuzzy.js";
import { serviceKey } from "../model/service.js";
import { encodePush, type Push } from "./push.js";

/** Fuzzy watch is the same for configs and services, but for its spelling. */
export interface FuzzyDialect {
  keyOf(name: FuzzyName): string;
  /** The pushes that tell a client of keys that it lacks when it starts or resumes a watch. */
  sync(pattern: string, keys: string[], initializing: boolean): { push: Push; keys: string[] }[];
  finish(pattern: string): Push;
  change(key: string, exists: boolean): Push;
}

interface Spelling {
  typePrefix: string;
  batchSize: number;
  finishFields: object;
  keyOf(name: FuzzyName): string;
  added(key: string): object;
  change(key: string, exists: boolean): object;
}

function dialect(
  module: FuzzyKind,
  { typePrefix, batchSize, finishFields, keyOf, added, change }: Spelling,
): FuzzyDialect {
  const syncPush = (fields: object): Push => encodePush(`${typePrefix}FuzzyWatchSyncRequest`, module, fields);
  return {
    keyOf,
    sync(groupKeyPattern, allKeys, initializing): { push: Push; keys: string[] }[] {
      const syncType = initializing ? "FUZZY_WATCH_INIT_NOTIFY" : "FUZZY_WATCH_DIFF_SYNC_NOTIFY";
      const totalBatch = Math.ceil(allKeys.length / batchSize);
      return Array.from({ length: totalBatch }, (_, at) => {
        const keys = allKeys.slice(at * batchSize, (at + 1) * batchSize);
        return {
          keys,
          push: syncPush({
            groupKeyPattern,
            syncType,
            totalBatch,
            currentBatch: at + 1,
            contexts: keys.map(added),
          }),
        };
      });
    },
    finish: (groupKeyPattern): Push =>
      syncPush({
        groupKeyPattern,
        syncType: "FINISH_FUZZY_WATCH_INIT_NOTIFY",
        ...finishFields,
      }),
    change: (key, exists): Push =>
      encodePush(`${typePrefix}FuzzyWatchChangeNotifyRequest`, module, change(key, exists)),
  };
}

export const FUZZY_DIALECTS: Record<FuzzyKind, FuzzyDialect> = {
  config: dialect("config", {
    typePrefix: "Config",
    batchSize: 20,
    finishFields: { totalBatch: 0, currentBatch: 0 },
    // Nacos escapes "+" and "%" here, but no valid name holds either.
    keyOf: ({ namespace, group, name }) => (namespace ? `${name}+${group}+${namespace}` : `${name}+${group}`),
    added: (groupKey) => ({ groupKey, changedType: "ADD_CONFIG" }),
    change: (groupKey, exists) => ({ groupKey, changeType: exists ? "CONFIG_CHANGED" : "DELETE_CONFIG" }),
  }),
  naming: dialect("naming", {
    typePrefix: "Naming",
    batchSize: 10,
    finishFields: { totalBatch: 1, currentBatch: 1, contexts: [] },
    keyOf: serviceKey,
    added: (serviceKey) => ({ serviceKey, changedType: "ADD_SERVICE" }),
    change: (serviceKey, exists) => ({
      serviceKey,
      changedType: exists ? "ADD_SERVICE" : "DELETE_SERVICE",
      syncType: "FUZZY_WATCH_RESOURCE_CHANGED",
    }),
  }),
};
