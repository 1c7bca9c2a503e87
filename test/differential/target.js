import { httpOf } from "../http/support.js";

/** Where each major version of Nacos has the routes that the runner itself needs. */
const ROUTES = {
  2: { login: "POST /v1/auth/login", switches: "PUT /v1/ns/operator/switches" },
  3: { login: "POST /v3/auth/user/login", switches: "PUT /v3/admin/ns/ops/switches" },
};

/**
 * Logs in to a server as its administrator, and switches its health checks off: a probe would change
 * what an instance looks like at a time of its own, and would dial an address where nothing listens.
 */
export async function openTarget(address, major, password) {
  const http = httpOf({ address });
  const must = async (place, query, options) => {
    const { status, text, json } = await http(place, query, options);
    if (status !== 200) throw new Error(`${address} answered ${place} with ${status}: ${text}`);
    return json;
  };
  const { accessToken: token } = await must(
    ROUTES[major].login,
    {},
    { form: { username: "nacos", password } },
  );
  await must(ROUTES[major].switches, { entry: "check", value: false, accessToken: token });
  return { address, major, token };
}
