import { quote, ServerError } from "../../base/errors.js";
import { Batch } from "../batch.js";
import { Bodies } from "./bodies.js";
import type { Call, Site } from "./call.js";
import { badParameter, failureReply, HttpError } from "./failures.js";
import { type Parameters, parseForm, parseUpload, utf8Text } from "./form.js";
import { HTTP_LIMITS } from "./limits.js";
import { guardOrigin } from "./origin-guard.js";
import { type Reply, replyOf } from "./reply.js";
import type { Endpoint } from "./route.js";

/** The endpoints of one method and path. Those that need a flag come first. */
interface Choice {
  endpoints: Endpoint[];
  maxBodyBytes: number;
  open: boolean;
}

const DOOR = { name: "http" };

function send({ response }: Call, { status, headers, body }: Reply): void {
  // A route that streams has answered by itself.
  if (!response.headersSent) response.writeHead(status, headers).end(body);
}

function choose(call: Call, { endpoints }: Choice): Endpoint {
  for (const endpoint of endpoints) {
    const { flag, required } = endpoint;
    if (flag && call.parameter(flag[0])?.toLowerCase() !== flag[1].toLowerCase()) continue;
    call.endpoint = endpoint;
    for (const name of required) if (!call.text(name)) throw badParameter(name, "is required", "missing");
    return endpoint;
  }
  const flags = endpoints.map(({ flag }) => flag?.join("="));
  throw badParameter(flags.join(" or "), "is required", "missing");
}

/**
 * Takes a request from its path to its reply. Nacos picks a handler by parameters as well as by path,
 * which a web framework's router does not.
 */
export class Router {
  private readonly paths = new Map<string, Map<string, Choice>>();
  private readonly bodies: Bodies;
  private readonly batch = new Batch();

  constructor(private readonly site: Site) {
    this.bodies = new Bodies(site.settings.maxBytesInFlight);
    for (const endpoint of site.endpoints) {
      const methods = this.paths.get(endpoint.path) ?? new Map<string, Choice>();
      const choice = methods.get(endpoint.method) ?? {
        endpoints: [],
        maxBodyBytes: HTTP_LIMITS.bodyBytes,
        open: true,
      };
      choice.open &&= endpoint.route.open === true;
      choice.endpoints[endpoint.flag ? "unshift" : "push"](endpoint);
      choice.maxBodyBytes = Math.max(choice.maxBodyBytes, endpoint.route.maxBodyBytes ?? 0);
      this.paths.set(endpoint.path, methods.set(endpoint.method, choice));
    }
  }

  /** `segments` are the parameters in the call's path. */
  handle(call: Call, query: string, segments?: Parameters): void {
    try {
      const { headers } = call;
      const { settings } = this.site;
      // Tokens travel in headers and parameters, never in cookies, so with login a page gains nothing.
      if (settings.auth !== "on") guardOrigin(headers, settings);
      const choice = this.find(call);
      call.bytes = query.length;
      call.query = parseForm(query);
      if (segments) call.query.unshift(...segments);
      // A body of unknown length counts as large, so that its chunks are counted from the first.
      const bodyBytes =
        headers["transfer-encoding"] === undefined
          ? Number(headers["content-length"] ?? 0)
          : Number.POSITIVE_INFINITY;
      this.batch.add(call.bytes + bodyBytes, () => {
        if (bodyBytes === 0) this.receive(call, choice, undefined);
        else this.bodies.read(call.request, choice.maxBodyBytes, (body) => this.receive(call, choice, body));
      });
    } catch (error) {
      this.fail(call, error);
    }
  }

  fail(call: Call, error: unknown): void {
    const failure = error instanceof ServerError ? error : this.site.dispatcher.unexpected(call.path, error);
    send(call, failureReply(failure, call.path, call.endpoint));
  }

  private find({ path, request: { method }, response }: Call): Choice {
    const methods = this.paths.get(path) ?? this.paths.get(`/${path.split("/").filter(Boolean).join("/")}`);
    if (!methods) {
      const codes = path.startsWith("/v1/ns/") ? ([501, "other"] as const) : ([404, "notFound"] as const);
      throw new HttpError(codes, `no such API: ${quote(path)}`);
    }
    const choice = methods.get(method === "HEAD" ? "GET" : (method as string));
    if (choice) return choice;
    const allowed = [...methods.keys()].join(", ");
    response.setHeader("Allow", allowed);
    throw new HttpError([405, "invalid"], `${quote(path)} takes only ${allowed}`);
  }

  private receive(call: Call, choice: Choice, body: Buffer | ServerError | undefined): void {
    try {
      if (body instanceof ServerError) throw body;
      if (body) {
        call.bytes += body.length;
        const type = call.headers["content-type"] ?? "";
        if (/^multipart\//i.test(type)) {
          this.receiveUpload(call, choice, body, type).catch((error) => this.fail(call, error));
          return;
        }
        call.body = body;
        if (type === "" || /^application\/x-www-form-urlencoded/i.test(type)) {
          call.form = parseForm(utf8Text(body));
        }
      }
      this.serve(call, choice);
    } catch (error) {
      this.fail(call, error);
    }
  }

  private async receiveUpload(call: Call, choice: Choice, body: Buffer, type: string): Promise<void> {
    ({ fields: call.form, file: call.body } = await parseUpload(body, type));
    this.serve(call, choice);
  }

  private serve(call: Call, choice: Choice): void {
    const screened = choice.open ? undefined : this.site.dispatcher.screen(call, DOOR, call.bytes);
    if (screened) screened.then(() => this.run(call, choice)).catch((error) => this.fail(call, error));
    else this.run(call, choice);
  }

  private run(call: Call, choice: Choice): void {
    const { route, version } = choose(call, choice);
    const answer = (result: unknown): void => {
      // A route that streams yields nothing, whether it has answered or its client has left.
      if (call.response.headersSent || call.response.destroyed) return;
      try {
        send(call, replyOf(result, version));
      } catch (error) {
        this.fail(call, error);
      }
    };
    const result = route.serve(call);
    if (result instanceof Promise) result.then(answer, (error) => this.fail(call, error));
    else answer(result);
  }
}
