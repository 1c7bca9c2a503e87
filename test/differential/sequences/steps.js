export const SETTLE = { call: "settle" };
/** Nacos shows a config sooner than an instance, whose list it rebuilds only when it pushes. */
export const SETTLE_CONFIG = { call: "settle", share: 0.5 };

export function http(call, parameters = {}, rest = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return { call, with: Object.fromEntries(given.map(([name, value]) => [name, asText(value)])), ...rest };
}

export function grpc(on, call, body = {}, rest = {}) {
  return { call, on, with: body, ...rest };
}

export function pushes(on) {
  return { call: "pushes", on };
}
