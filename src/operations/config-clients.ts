import { z } from "zod";
import type { Claim } from "../model/access.js";
import { type Audience, type ConfigName, configKey, servedVersion, versionNamed } from "../model/config.js";
import { canonicalNamespace } from "../model/namespace.js";
import { type Caller, openConnection } from "./caller.js";
import { askedNameFields, configClaim, grayTag, namespaceSpelling, onConfig } from "./config-fields.js";
import type { Listen, LongPoll } from "./config-listeners.js";
import { listOf, text, unsetAs, wholeNumber } from "./fields.js";
import { operation } from "./operation.js";

/* What applications ask of the configuration centre, apart from writing to it. */

const MAX_LISTENS_PER_REQUEST = 10_000;
const MAX_HOLD_MS = 300_000;
const NO_LABELS: ReadonlyMap<string, string> = new Map();

function audienceOf({ ip, headers, connection }: Caller): Audience {
  const header = headers["Vipserver-Tag"] ?? headers["vipserver-tag"];
  const labels = connection?.labels ?? NO_LABELS;
  const tag = (typeof header === "string" && header) || labels.get("app_Vipserver-Tag") || "";
  return { ip: connection?.reportedIp || ip, tag, labels };
}

/** Gives undefined for a config that is absent. A `tag` that no gray version has finds nothing, not the main version. */
export const queryConfig = operation({
  name: "config.query",
  input: z.object({ ...askedNameFields, tag: grayTag }),
  claims: onConfig("read"),
  async handle(input, caller, { consensus, configCopies }) {
    if (!consensus.isCurrent) await consensus.readBarrier();
    const audience = audienceOf(caller);
    const { tag } = input;
    return configCopies.read(configKey(input), (versions) => {
      if (!tag) return servedVersion(versions, audience);
      return (
        servedVersion(
          versions.filter((version) => version.gray?.kind === "ips"),
          audience,
        ) ?? versionNamed(versions, `tag_${tag}`)
      );
    });
  },
});

const listens = listOf(
  z.object({ ...askedNameFields, namespace: namespaceSpelling, md5: unsetAs(text(64), "") }),
  MAX_LISTENS_PER_REQUEST,
);

function onEveryListen(input: { listens: Listen[] }): Claim[] {
  return input.listens.map(({ namespace, group, dataId }) =>
    configClaim("read", { namespace: canonicalNamespace(namespace), group, dataId }),
  );
}

/** Gives the configs that differ from what the client holds, each in the client's own spelling. */
export const listenToConfigs = operation({
  name: "config.listen",
  input: z.object({ listens }),
  claims: onEveryListen,
  async handle(input, caller, { consensus, configListeners, limits }) {
    // A node that lags would tell a client which already has the newest content to fetch an older one.
    await consensus.readBarrier();
    limits.checkWatches(configListeners.watch, openConnection(caller), input.listens.map(configKey));
    return configListeners.add(openConnection(caller), input.listens, audienceOf(caller));
  },
});

export const stopListening = operation({
  name: "config.unlisten",
  input: z.object({ listens }),
  claims: () => [],
  handle(input, caller, { configListeners }) {
    for (const listen of input.listens) configListeners.remove(openConnection(caller), listen);
  },
});

export interface HeldPoll {
  /** Resolves to the configs that differ, or to none when the time is up or the poll is ended. */
  changed: Promise<ConfigName[]>;
  /** For when the client goes away. */
  end(): void;
}

/** Returns as soon as the poll is in place, so that a held one does not count as a request in progress. */
export const pollConfigs = operation({
  name: "config.poll",
  input: z.object({ listens, holdMs: wholeNumber(0, MAX_HOLD_MS) }),
  claims: onEveryListen,
  async handle(input, caller, { access, consensus, configListeners, clock }): Promise<HeldPoll> {
    await consensus.readBarrier();
    let resolve: (changed: ConfigName[]) => void;
    const changed = new Promise<ConfigName[]>((given) => {
      resolve = given;
    });
    const poll: LongPoll = {
      wake(names): void {
        configListeners.watch.removeWatcher(poll);
        resolve(names);
      },
    };
    const end = (): void => poll.wake([]);
    const differing = await configListeners.add(poll, input.listens, audienceOf(caller));
    if (differing.length > 0 || input.holdMs === 0) {
      poll.wake(differing);
    } else {
      const timer = clock.after(input.holdMs, end);
      const guarantor = access.guarantorOf(caller);
      guarantor?.hold(poll, end);
      void changed.then(() => {
        timer.cancel();
        guarantor?.release(poll);
      });
    }
    return { changed, end };
  },
});
