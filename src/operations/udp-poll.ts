import { z } from "zod";
import { UDP_PUSHES } from "../runtime/protocols/udp.js";
import { shortLabel } from "./caller.js";
import { flag, unsetAs, wholeNumber } from "./fields.js";
import { clusterList, keyOf, onService, serviceFields, serviceOf } from "./naming-fields.js";
import { operation } from "./operation.js";

/**
 * A query that, given a UDP port, also subscribes it. Pushes go to the address that the request came
 * from and never to one that it names, or anyone could aim this node's packets at a third party.
 */
export const pollService = operation({
  name: "service.poll",
  input: z.object({
    ...serviceFields,
    clusters: clusterList,
    healthyOnly: flag,
    udpPort: unsetAs(wholeNumber(0, 65_535), 0),
    app: unsetAs(z.string(), ""),
  }),
  claims: onService("read"),
  handle(input, caller, { access, hostLists, office }) {
    const { ip, headers } = caller;
    const { clusters, healthyOnly, udpPort } = input;
    // A socket that was reset has no address, and a datagram for none would go to this machine.
    if (udpPort > 0 && ip !== "") {
      const guarantor = access.guarantorOf(caller);
      const pushes = office.mailbox(UDP_PUSHES);
      pushes.tell("renew", {
        ip,
        port: udpPort,
        service: keyOf(input),
        clusters,
        agent: shortLabel(String(headers["user-agent"] ?? headers["client-version"] ?? "")),
        app: shortLabel(input.app),
        user: guarantor?.name,
      });
      guarantor?.hold(pollService, () => pushes.tell("revoke", guarantor.name));
    }
    return hostLists.get(serviceOf(input), { clusters, healthyOnly }, "query");
  },
});
