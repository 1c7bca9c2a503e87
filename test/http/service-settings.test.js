import assert from "node:assert/strict";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("service settings");

test("updates of different fields that are made at once both count", async ({ http }) => {
  const services = Array.from({ length: 20 }, (_, at) => ({ serviceName: `orders-${at}` }));
  await Promise.all(services.map((service) => http("POST /v1/ns/service", service)));
  const edits = [{ protectThreshold: 0.5 }, { metadata: "team=a" }];
  await Promise.all(
    services.flatMap((service) => edits.map((edit) => http("PUT /v1/ns/service", { ...service, ...edit }))),
  );
  for (const service of services) {
    const { protectThreshold, metadata } = (await http("GET /v1/ns/service", service)).json;
    assert.deepEqual({ protectThreshold, metadata }, { protectThreshold: 0.5, metadata: { team: "a" } });
  }
});

test.run();
