import * as assert from "uvu/assert";
import { suiteWithNode } from "./support.js";

const test = suiteWithNode("the requests of Nacos's quick start");

test("an instance is registered and discovered", async ({ http }) => {
  const registered = await http(
    "POST /v1/ns/instance?serviceName=nacos.naming.serviceName&ip=20.18.7.10&port=8080",
  );
  assert.is(registered.text, "ok");
  const { json } = await http("GET /v1/ns/instance/list?serviceName=nacos.naming.serviceName");
  assert.is(json.name, "DEFAULT_GROUP@@nacos.naming.serviceName");
  assert.equal(
    json.hosts.map(({ instanceId, healthy }) => [instanceId, healthy]),
    [["20.18.7.10#8080#DEFAULT#DEFAULT_GROUP@@nacos.naming.serviceName", true]],
  );
});

test("a config is published and read", async ({ http }) => {
  const published = await http("POST /v1/cs/configs?dataId=nacos.cfg.dataId&group=test&content=HelloWorld");
  assert.is(published.text, "true");
  assert.is((await http("GET /v1/cs/configs?dataId=nacos.cfg.dataId&group=test")).text, "HelloWorld");
});

test("the same works in version 3, with a form", async ({ http }) => {
  const instance = { serviceName: "quickstart.test.service", ip: "127.0.0.1", port: 8080 };
  assert.is((await http("POST /v3/client/ns/instance", {}, { form: instance })).json.data, "ok");
  const listed = await http("GET /v3/client/ns/instance/list?serviceName=quickstart.test.service");
  assert.equal(
    listed.json.data.map(({ port }) => port),
    [8080],
  );
  const config = { dataId: "quickstart.test.config", groupName: "test" };
  const published = await http("POST /v3/admin/cs/config", config, { form: { content: "HelloWorld" } });
  assert.equal(published.json, { code: 0, message: "success", data: true });
  assert.is((await http("GET /v3/client/cs/config", config)).json.data.content, "HelloWorld");
});

test.run();
