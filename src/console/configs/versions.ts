import type { UseQueryResult } from "@tanstack/react-query";
import type { ConfigDetail, ConfigId, GraySummary } from "../../client/admin/configs.js";
import { AdminError } from "../../client/admin/index.js";
import type { GrayRule } from "../../model/config.js";
import { admin, SLOW_MS, unlessAbsent, useLive } from "../shared/api.js";
import type { Published } from "../shared/drafts.js";
import { words } from "./words.js";

const AGAIN_MS = 5000;

export type Version = ConfigDetail & { rule?: GrayRule };

/** The gray version of that name, or with an empty name the main one. Null if there is none. */
export function fetchVersion(id: ConfigId, gray: string): Promise<Version | null> {
  return unlessAbsent(gray ? admin.configs.gray(id, gray) : admin.configs.get(id));
}

export function isConflict(error: unknown): boolean {
  return error instanceof AdminError && error.isConflict;
}

/** For a change that was agreed to over a diff. The node's own words for its refusal speak of MD5s. */
export async function unlessOvertaken(change: Promise<void>): Promise<void> {
  try {
    await change;
  } catch (error) {
    throw isConflict(error) && (error as Error).message.includes("has changed")
      ? new Error(words.overtaken)
      : error;
  }
}

export function versionKey(id: ConfigId, gray: string): unknown[] {
  return ["config", id, gray];
}

/** Each time brings the whole content, and publishing checks anyway, so this is not asked often. */
export function useVersion(id: ConfigId, gray: string): UseQueryResult<Version | null> {
  return useLive(versionKey(id, gray), () => fetchVersion(id, gray), SLOW_MS);
}

export function useGrays(id: ConfigId): UseQueryResult<GraySummary[]> {
  return useLive(["grays", id], () => admin.configs.grays(id), AGAIN_MS);
}

export function publishedOf({ content, md5, type, desc, appName, configTags }: Version): Published {
  return { content, md5, fields: { type, desc: desc ?? "", appName, configTags: configTags ?? "" } };
}
