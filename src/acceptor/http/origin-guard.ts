import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { quote, ServerError } from "../../base/errors.js";
import type { HttpSettings } from "./call.js";

/*
 * Without login, whatever can reach the port may read and write, and that includes any page open in
 * a browser on the same network. A page can send a form to us, or point its own host name at our
 * address (DNS rebinding). Programs that are not browsers are never refused, whichever name they use.
 */

const BROWSER_ENCODINGS = /^(?:gzip, deflate|identity)/;

/**
 * A page's GET to its own origin over plain HTTP has neither `Origin` nor `Sec-Fetch-*`, and some
 * browsers let it set `User-Agent`. But it cannot remove `Accept-Language` or change `Accept-Encoding`.
 * The `fetch` of Node.js sends those two as well, and is told apart by its lone `Sec-Fetch-Mode`.
 */
function isFromBrowser(headers: IncomingHttpHeaders): boolean {
  if (headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) return true;
  return (
    headers["accept-language"] !== undefined &&
    headers["sec-fetch-mode"] === undefined &&
    BROWSER_ENCODINGS.test(headers["accept-encoding"] ?? "")
  );
}

function urlOf(origin: string): URL | undefined {
  return URL.canParse(origin) ? new URL(origin) : undefined;
}

/** Nobody else's DNS decides where these lead. */
function cannotBeRebound(hostname: string): boolean {
  return /^\[|(?:^|\.)localhost$/.test(hostname) || isIP(hostname) !== 0;
}

/** Throws for a request made by a page that this server did not serve. */
export function guardOrigin(headers: IncomingHttpHeaders, { allowedHosts, advertise }: HttpSettings): void {
  if (!isFromBrowser(headers)) return;
  const target = urlOf(`http://${headers.host}`);
  const ownNames = [...allowedHosts, urlOf(`http://${advertise}`)?.hostname];
  if (!target || !(cannotBeRebound(target.hostname) || ownNames.includes(target.hostname))) {
    throw new ServerError(
      "denied",
      `login is off, so a browser may not use the host name ${quote(target?.hostname ?? "")} unless --allowed-hosts lists it`,
    );
  }
  const site = headers["sec-fetch-site"];
  const origin = urlOf(headers.origin ?? target.origin);
  // A proxy may have replaced the Host that the browser sent. Another port of a listed name is another origin.
  const ownOrigin = origin && (origin.host === target.host || allowedHosts.includes(origin.host));
  if (site === undefined ? !ownOrigin : site !== "same-origin" && site !== "none") {
    throw new ServerError("denied", "login is off, so a page from another origin may not call this server");
  }
}
