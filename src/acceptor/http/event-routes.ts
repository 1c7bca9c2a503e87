import { explainInstance, listEvents } from "../../operations/events.js";
import type { Route } from "./route.js";

const PATH = "/v3/muster/events";

export const EVENT_ROUTES: Route[] = [
  {
    at: [`GET ${PATH}`],
    summary: "Search the cluster's history of events and its audit trail, newest first",
    takes: "namespace group service dataId ip port clientId user types sinceMs untilMs limit cursor",
    serve(call) {
      const texts = ["namespace", "group", "service", "dataId", "ip", "clientId", "user", "cursor"];
      const numbers = ["port", "sinceMs", "untilMs", "limit"];
      const types = call.list("types");
      return call.run(listEvents, {
        ...Object.fromEntries(texts.map((name) => [name, call.text(name)])),
        ...Object.fromEntries(numbers.map((name) => [name, call.number(name)])),
        types: types.length > 0 ? types : undefined,
      });
    },
  },
  {
    at: [`GET ${PATH}/why`],
    summary: "Tell in words whether an instance is listed, and why it went",
    takes: "namespace group service* ip* port*",
    serve: (call) =>
      call.run(explainInstance, {
        namespace: call.text("namespace"),
        groupName: call.text("group"),
        serviceName: call.text("service"),
        ip: call.text("ip"),
        port: call.number("port"),
      }),
  },
];
