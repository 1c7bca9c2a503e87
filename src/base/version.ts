import { createRequire } from "node:module";

/** Of this release. */
export const VERSION: string = createRequire(import.meta.url)("../../../package.json").version;
