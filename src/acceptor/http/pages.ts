import type { Call } from "./call.js";
import { badParameter } from "./failures.js";

export interface PageRequest {
  pageNo: number;
  pageSize: number;
}

export interface Page<Item> extends PageRequest {
  totalCount: number;
  items: Item[];
}

export function pageIn(call: Call, defaultSize = 100): PageRequest {
  return { pageNo: call.number("pageNo") ?? 1, pageSize: call.number("pageSize") ?? defaultSize };
}

/** For an operation that yields the whole list. */
export function pageOf<Item>(all: readonly Item[], request: PageRequest): Page<Item> {
  for (const [name, value] of Object.entries(request)) {
    if (!Number.isInteger(value) || value < 1) throw badParameter(name, "must be a whole number from 1");
  }
  const { pageNo, pageSize } = request;
  return { ...request, totalCount: all.length, items: all.slice((pageNo - 1) * pageSize, pageNo * pageSize) };
}

/** Nacos's form of one page of a list. */
export function page<Item>(
  { totalCount, pageNo, pageSize, items }: Page<Item>,
  shape: (item: Item) => unknown,
): object {
  return {
    totalCount,
    pageNumber: pageNo,
    pagesAvailable: Math.ceil(totalCount / pageSize),
    pageItems: items.map(shape),
  };
}
