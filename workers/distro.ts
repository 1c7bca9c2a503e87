import { type Call, Caller } from "../src/peers/calls.js";
import type { Credentials } from "../src/peers/handshake.js";

const caller = new Caller();

export default function send(task: { call: Call; credentials: Credentials }): Promise<unknown> {
  return caller.call(task.call, task.credentials);
}
