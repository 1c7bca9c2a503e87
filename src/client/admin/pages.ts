import type { Page } from "../../model/config.js";
import type { AdminHttp, Fields } from "./http.js";

/** The most that every list of the API allows. */
const PAGE_SIZE = 500;

export interface PageRequest {
  /** From 1. */
  pageNo: number;
  pageSize: number;
}

export async function onePage<Item>(http: AdminHttp, place: string, fields: Fields): Promise<Page<Item>> {
  const { totalCount, pageItems } = await http.call<{ totalCount: number; pageItems: Item[] }>(place, fields);
  return { totalCount, items: pageItems };
}

export async function allPages<Item>(http: AdminHttp, place: string, fields: Fields): Promise<Item[]> {
  const items: Item[] = [];
  for (let pageNo = 1; ; pageNo++) {
    const page = await onePage<Item>(http, place, { ...fields, pageNo, pageSize: PAGE_SIZE });
    items.push(...page.items);
    if (pageNo * PAGE_SIZE >= page.totalCount) return items;
  }
}
