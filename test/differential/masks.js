/* Replaces in a reply what cannot be the same twice, and keeps its type. */

const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}(Z|\+00:00)$/;
const TIME_FIELD = /^(lastRefTime|lastModified|lastUpdatedTime|createTime|modifyTime)$/;
/** Servers number their rows, and systems their ports, as they please. */
const ARBITRARY_FIELD = /^(id|clientPort|accessToken|password|timestamp)$/;
const HOUR_MS = 3_600_000;
const LONGEST_TEXT = 400;

function maskValue(key, value) {
  // Only a time that is about now is masked, so that one in the wrong unit shows.
  const isNow = (timeMs) => Math.abs(timeMs - Date.now()) < HOUR_MS;
  if (TIME_FIELD.test(key) && typeof value === "number" && isNow(value)) return "<now>";
  if (ARBITRARY_FIELD.test(key) && value) return `<${typeof value}>`;
  if (typeof value !== "string") return value;
  if (ISO_TIME.test(value) && isNow(Date.parse(value))) return "<now, ISO>";
  return /^(message|data|body)$/.test(key) ? value.slice(0, LONGEST_TEXT) : value;
}

/** For a reply that describes the server itself. */
function typesOf(value) {
  if (Array.isArray(value))
    return [...new Set(value.map((item) => JSON.stringify(typesOf(item))))].map((item) => JSON.parse(item));
  if (value === null || typeof value !== "object") return value === null ? null : `<${typeof value}>`;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, key === "code" ? item : typesOf(item)]),
  );
}

/** For a list of the whole server, which also holds what other sequences made. */
function ownItems(value) {
  if (Array.isArray(value)) return value.filter((item) => /\$NS|\$client/.test(JSON.stringify(item)));
  if (value.lisentersGroupkeyStatus)
    return {
      ...value,
      lisentersGroupkeyStatus: Object.fromEntries(ownItems(Object.entries(value.lisentersGroupkeyStatus))),
    };
  if (value.listenersStatus)
    return { ...value, listenersStatus: Object.fromEntries(ownItems(Object.entries(value.listenersStatus))) };
  return value.data ? { ...value, data: ownItems(value.data) } : value;
}

/** `names` maps each placeholder to what it stood for in this run. */
export function masked(reply, step, names) {
  let text = JSON.stringify(reply);
  for (const [placeholder, name] of names) {
    // A bare number is a port, which must not be found inside another number.
    const pattern = /^\d+$/.test(name) ? new RegExp(`(?<=\\d:)${name}\\b`, "g") : name;
    text = text.replaceAll(pattern, () => placeholder);
  }
  const result = JSON.parse(text, maskValue);
  if (step.keep === "types") result.body = typesOf(result.body);
  if (step.keep === "own") result.body = ownItems(result.body);
  return result;
}
