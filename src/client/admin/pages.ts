import type { AdminHttp, Fields } from "./http.js";

/** The most that every list of the API allows. */
const PAGE_SIZE = 500;

export async function allPages<Item>(http: AdminHttp, place: string, fields: Fields): Promise<Item[]> {
  const items: Item[] = [];
  for (let pageNo = 1; ; pageNo++) {
    const page = await http.call<{ totalCount: number; pageItems: Item[] }>(place, {
      ...fields,
      pageNo,
      pageSize: PAGE_SIZE,
    });
    items.push(...page.pageItems);
    if (pageNo * PAGE_SIZE >= page.totalCount) return items;
  }
}
