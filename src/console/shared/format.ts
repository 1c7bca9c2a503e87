import { language } from "./language.js";

export function formatCount(count: number): string {
  return count.toLocaleString(language.value);
}

/** In the browser's time zone, and in one order for every language, so that it can be matched with a log. */
export function formatTime(atMs: number): string {
  const local = new Date(atMs - new Date(atMs).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, "yyyy-mm-ddThh:mm:ss".length).replace("T", " ");
}

export function formatAddress({ ip, port }: { ip: string; port: number }): string {
  return /^[^[].*:.*:|^::/.test(ip) ? `[${ip}]:${port}` : `${ip}:${port}`;
}

export function shortMd5(md5: string): string {
  return md5.slice(0, 8);
}
