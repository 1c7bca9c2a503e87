import type { Switches } from "../../model/switches.js";
import type { Address } from "../mailbox.js";

export interface SwitchesProtocol {
  read(nothing: undefined): Switches;
}

export const SWITCHES: Address<SwitchesProtocol> = "switches@state";
