import { z } from "zod";
import { listing } from "../model/access.js";
import type { FuzzyKind } from "../model/fuzzy.js";
import { canonicalNamespace, DEFAULT_NAMESPACE } from "../model/namespace.js";
import { openConnection } from "./caller.js";
import { flag, listOf, text } from "./fields.js";
import { MAX_MATCHES } from "./fuzzy-matches.js";
import type { FuzzyOutcome, FuzzyPattern } from "./fuzzy-watches.js";
import { type Operation, operation } from "./operation.js";

const PATTERN = /^([\w-]{0,64})>>([\w.:*-]{1,130})>>(\S{1,514})$/;
const MAX_RECEIVED_KEYS = 2 * MAX_MATCHES;

function patternSchema(kind: FuzzyKind): z.ZodType<FuzzyPattern> {
  return text(1024)
    .regex(PATTERN, "must be namespace>>group>>name, with * for any text in the last two")
    .transform((whole) => {
      const [, spelling, group, name] = PATTERN.exec(whole) as unknown as [string, string, string, string];
      const namespace = kind === "config" ? canonicalNamespace(spelling) : spelling || DEFAULT_NAMESPACE;
      return { text: whole, spelling, namespace, group, name };
    });
}

interface WatchInput {
  groupKeyPattern: FuzzyPattern;
  receivedGroupKeys: string[];
  initializing: boolean;
}

export interface FuzzyOperations {
  /** Tells a connection of the names that match a pattern, and of each that comes or goes later. */
  watch: Operation<WatchInput, FuzzyOutcome>;
  cancel: Operation<{ groupKeyPattern: FuzzyPattern }, void>;
}

function operationsFor(kind: FuzzyKind): FuzzyOperations {
  const groupKeyPattern = patternSchema(kind);
  return {
    watch: operation<WatchInput, FuzzyOutcome>({
      name: `${kind}.fuzzy-watch`,
      input: z.object({
        groupKeyPattern,
        receivedGroupKeys: listOf(text(1024), MAX_RECEIVED_KEYS)
          .nullish()
          .transform((keys) => keys ?? []),
        initializing: flag,
      }),
      claims: ({ groupKeyPattern }) => [listing(kind, groupKeyPattern.namespace)],
      async handle(input, caller, { access, consensus, fuzzyWatches }) {
        const guarantor = access.guarantorOf(caller);
        // A node that lags would report a config gone that it has yet to hear of.
        if (kind === "config") await consensus.readBarrier();
        return fuzzyWatches[kind].add(
          openConnection(caller),
          input.groupKeyPattern,
          input.receivedGroupKeys,
          input.initializing,
          (name) => guarantor?.allows({ action: "read", resource: { kind, ...name } }) ?? true,
        );
      },
    }),
    cancel: operation({
      name: `${kind}.fuzzy-cancel`,
      input: z.object({ groupKeyPattern }),
      claims: () => [],
      handle(input, caller, { fuzzyWatches }): void {
        fuzzyWatches[kind].watch.remove(openConnection(caller), input.groupKeyPattern.text);
      },
    }),
  };
}

export const FUZZY_OPERATIONS: Record<FuzzyKind, FuzzyOperations> = {
  config: operationsFor("config"),
  naming: operationsFor("naming"),
};
