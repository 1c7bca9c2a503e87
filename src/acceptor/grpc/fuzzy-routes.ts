import { ServerError } from "../../base/errors.js";
import { FUZZY_OPERATIONS, type FuzzyOperations } from "../../operations/fuzzy.js";
import { MAX_MATCHES } from "../../operations/fuzzy-matches.js";
import { MAX_PATTERNS_PER_CONNECTION } from "../../operations/fuzzy-watches.js";
import { Refused, type Route, type Routes } from "./route.js";

const OVER_LIMIT = {
  "too-many-patterns": {
    errorCode: 50310,
    message: `too many fuzzy patterns; a connection may have ${MAX_PATTERNS_PER_CONNECTION}`,
  },
  "too-many-matches": {
    errorCode: 50311,
    message: `the pattern matches more than ${MAX_MATCHES} names; the watch covers only that many`,
  },
};

function fuzzyRoute(replyType: string, { watch, cancel }: FuzzyOperations): Route {
  return {
    replyType,
    async serve(request, call): Promise<object> {
      if (request.watchType === "CANCEL_WATCH") {
        await call.run(cancel, request);
        return {};
      }
      if (request.watchType !== "WATCH")
        throw new ServerError("invalid", "watchType must be WATCH or CANCEL_WATCH");
      const outcome = await call.run(watch, request);
      if (outcome !== "watching") throw new Refused({ form: "typed", ...OVER_LIMIT[outcome] });
      return {};
    },
  };
}

export const FUZZY_ROUTES: Routes = {
  ConfigFuzzyWatchRequest: fuzzyRoute("ConfigFuzzyWatchResponse", FUZZY_OPERATIONS.config),
  NamingFuzzyWatchRequest: fuzzyRoute("NamingFuzzyWatchResponse", FUZZY_OPERATIONS.naming),
};
