import { CONFIG_TYPES } from "../../model/config.js";

export const TYPES: string[] = CONFIG_TYPES.filter((type) => type !== "unset").sort();

/** By the ending of a data id, as in `orders.yml`. */
export function likelyType(dataId: string): string {
  const ending = dataId.toLowerCase().replace(/\.yml$/, ".yaml");
  return TYPES.find((type) => ending.endsWith(`.${type}`)) ?? "text";
}
