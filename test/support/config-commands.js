import { createHash } from "node:crypto";

export const md5 = (text) => createHash("md5").update(text).digest("hex");

export function writeOf(key, text, fields) {
  return { key, content: Buffer.from(text), md5: md5(text), encryptedDataKey: "", details: {}, ...fields };
}

export function originAt(timeMs) {
  return { user: "writer", ip: "10.0.0.1", timeMs };
}

/** Reads an iterator to its end. */
export function drain(iterator) {
  const items = [];
  for (;;) {
    const { done, value } = iterator.next();
    if (done) return { items, result: value };
    items.push(value);
  }
}
