import {
  compareUser,
  type DescribedConfig,
  describeConfigs,
  importUser,
} from "../../operations/migration.js";
import type { Call } from "./call.js";
import { objectsIn } from "./config-parameters.js";
import { detailShape } from "./config-shapes.js";
import type { Route } from "./route.js";

function namesIn(call: Call): object[] {
  return objectsIn(call).map(({ namespaceId, groupName, dataId }) => ({
    namespace: namespaceId,
    group: groupName,
    dataId,
  }));
}

function describedShape({ main, grays }: DescribedConfig): object {
  return {
    ...detailShape(main, 3),
    grays: grays.map(({ gray, md5, encryptedDataKey }) => ({ rule: gray, md5, encryptedDataKey })),
  };
}

function userIn(call: Call): object {
  return {
    username: call.text("username"),
    passwordHash: call.text("passwordHash"),
    replace: call.boolean("replace"),
  };
}

export const MIGRATION_ROUTES: Route[] = [
  {
    at: ["POST /v3/muster/config/describe"],
    summary:
      "Read the details and gray rules of up to 256 configs, and on request their contents of up to 32 KiB",
    takes: "withContent",
    body: "json",
    async serve(call) {
      const found = await call.run(describeConfigs, {
        configs: namesIn(call),
        withContent: call.boolean("withContent"),
      });
      return found.map((config) => (config ? describedShape(config) : null));
    },
  },
  {
    at: ["POST /v3/muster/user/compare"],
    summary: "Tell whether a user is missing, has this bcrypt hash, or has another",
    takes: "username* passwordHash*",
    serve: (call) => call.run(compareUser, userIn(call)),
  },
  {
    at: ["POST /v3/muster/user/import"],
    summary: "Create a user from a bcrypt hash, or with `replace=true` give one that hash",
    takes: "username* passwordHash* replace",
    serve: (call) => call.run(importUser, userIn(call)).then(() => "ok"),
  },
];
