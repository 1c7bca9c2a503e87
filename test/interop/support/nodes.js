import { startProcess } from "../../support/process.js";

export async function startNodes() {
  return [await startProcess()];
}
export const atOnce = (check) => check();
