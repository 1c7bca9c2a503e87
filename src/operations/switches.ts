import { z } from "zod";
import { ADMINISTER, INSPECT } from "../model/access.js";
import { SWITCHES } from "../runtime/protocols/switches.js";
import { nothing } from "./fields.js";
import { operation } from "./operation.js";

export const readSwitches = operation({
  name: "switches.read",
  input: nothing,
  claims: () => [INSPECT],
  async handle(_input, _caller, { consensus, office }) {
    await consensus.readBarrier();
    return office.mailbox(SWITCHES).ask("read", undefined);
  },
});

export const setSwitches = operation({
  name: "switches.set",
  input: z.union([z.object({ healthChecks: z.boolean() }), z.object({ expireInstances: z.boolean() })]),
  claims: () => [ADMINISTER],
  handle: (changes, _caller, { consensus }) => consensus.propose<null>("switches", changes),
});
