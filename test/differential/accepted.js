import { isSuccess } from "./compare.js";

/*
 * The differences that are meant. Each key is the subject of a row in docs/compatibility.md, and has one
 * or more rules. A rule accepts a difference if all that it names matches:
 *
 *   story, call, spoiled   the sequence's name without its version, and the step's
 *   field                  where in the reply, or "outcome"
 *   nacos, muster          the two values
 *   when                   a test of the whole difference
 *
 * A `rare` rule is for what Nacos does only by chance, so the recordings need not show it.
 * A pattern is a value, a regular expression, a function or a list of those.
 */

const ABSENT = (value) => value === undefined;
const EMPTY = [ABSENT, null, ""];
const TEXT = (value) => typeof value === "string";
const FAILURE = (outcome) => !isSuccess(outcome);
const isEmptyList = (value) => Array.isArray(value) && value.length === 0;
const failed = ({ outcome }) => FAILURE(outcome);
const lastly = (names) => new RegExp(`\\.(${names.replaceAll(" ", "|")})$`);
const outcome = (nacos, muster, rest) => ({ field: "outcome", nacos, muster, ...rest });

const CONFIG_LISTS = /\/cs\/(configs\?(search|beta)|config\/(searchDetail|list|beta)|history)/;
const DESCRIPTIONS = /\/(state|switches|metrics|nodes|self|node\/list|health\/server)$/;

export const ACCEPTED = {
  "The words of a message": [
    { field: /^body(\.data|\.message|\.path)?$/, nacos: TEXT, muster: TEXT, when: failed },
    { story: "the server", call: /no-such-route/, field: "body", muster: TEXT },
    { story: "accounts", field: /^body(\.data|\.message)?$/, when: failed },
    { call: /SubscribeService|\?(beta|clone|import)=true/, field: "body.message" },
    { call: /import/, field: /\.itemName$/ },
  ],
  "A field with no value": [{ field: /\./, nacos: EMPTY, muster: EMPTY }],
  "Fields that Muster adds": [
    { field: lastly("allIPs allIps"), nacos: ABSENT, muster: false },
    {
      call: /GET \/v[12]\/ns\/instance$/,
      field: lastly(
        "serviceName enabled ephemeral instanceHeartBeatInterval instanceHeartBeatTimeOut ipDeleteTimeout",
      ),
      nacos: ABSENT,
    },
    { call: "GET /v2/ns/service", field: lastly("healthyCheckPort useInstancePortForCheck"), nacos: ABSENT },
    { story: "a push over UDP", field: lastly("groupName"), nacos: ABSENT },
    { call: /\/cs\/config/, field: lastly("lastModified use effect schema betaIps"), nacos: ABSENT },
    {
      call: /configs\?beta/,
      field: lastly("configTags createIp createTime createUser modifyTime desc grayName grayRule"),
      nacos: ABSENT,
    },
    { call: /history/, field: lastly("type content md5 extInfo grayName"), nacos: ABSENT },
    { call: "GET /v2/ns/catalog/instances", field: lastly("instances"), nacos: ABSENT, muster: isEmptyList },
    { call: /^GET \/v[12]\/cs\/configs?$/, field: "headers.vipserver-tag", nacos: ABSENT },
    { call: /import|clone/, field: lastly("reason"), nacos: ABSENT },
    { call: /export/, field: /\.\.metadata-extra\.yml$/, nacos: ABSENT },
    { call: /prometheus/, field: /\.__meta_(namespaceId|groupName|serviceName)$/, nacos: ABSENT },
    {
      call: /^Service(Query|List)|^Subscribe|Listen/,
      field: lastly("serviceInfo changedConfigs"),
      nacos: ABSENT,
      when: failed,
    },
  ],
  "Fields that Nacos leaves unfilled": [
    { call: CONFIG_LISTS, field: lastly("md5 type configTags desc createIp"), nacos: null },
    {
      call: CONFIG_LISTS,
      field: lastly("createTime modifyTime createdTime"),
      nacos: [0, /^2010-05-05/, 1_273_017_600_000],
      muster: /^<now/,
    },
    { call: /\/cs\//, field: lastly("createUser srcUser src_user"), nacos: EMPTY, muster: "nacos" },
    {
      call: "GET /v3/admin/ns/service/list",
      field: lastly("namespaceId ephemeral selector clusterName healthChecker metadata"),
      nacos: null,
    },
    {
      call: "GET /v3/admin/ns/service/list",
      field: lastly("protectThreshold healthyCheckPort useInstancePortForCheck"),
      nacos: [0, 80, true],
    },
    { call: "GET /v1/ns/catalog/services", field: lastly("protectThreshold"), nacos: 0, muster: ABSENT },
    { call: "GET /v1/ns/catalog/service", field: lastly("defaultPort"), nacos: 80 },
    { call: "GET /v3/admin/ns/client", field: lastly("clientIp clientPort"), nacos: [null, 0] },
  ],
  "Descriptions of the server": [
    {
      story: "the server",
      call: DESCRIPTIONS,
      field: /^body/,
      when: ({ nacos, muster }) => ABSENT(nacos) || ABSENT(muster),
    },
  ],
  "An error's code": [
    outcome("400 30000", /^400 2\d{4}$/),
    outcome("404 30000", "404 20004"),
    outcome("403", "403 10001", { call: / \/v3\// }),
    outcome("500", "404", { story: "the life of a namespace", call: /show=all/ }),
    outcome("LockOperationResponse 500 0", "LockOperationResponse 500 400"),
    outcome("200 100002", "200 100005", { story: "archives" }),
  ],
  "A malformed or missing parameter": [
    outcome(FAILURE, /^400|^\w+ (500|400) 400$/, { spoiled: TEXT }),
    outcome("200", /^400 /, { spoiled: /^(metadata|instances) broken/, call: / \/v3\// }),
    outcome("400", /^404/, { spoiled: /^clusterName (odd|long)/, call: /catalog/ }),
    outcome("ConfigQueryResponse 500 500", "ConfigQueryResponse 500 300", {
      spoiled: /^(dataId|group) absent/,
    }),
  ],
  "Nonsense that Nacos takes": [
    outcome(isSuccess, /^400/, {
      spoiled:
        /^(enabled|healthy|healthyOnly|ephemeral|useInstancePort4Check|protectThreshold|pageNo|pageSize) word/,
    }),
    outcome(isSuccess, /^400/, {
      spoiled: /^(protectThreshold|weight|pageNo|pageSize|ids|nid) (huge|negative|zero)/,
    }),
    outcome(isSuccess, /^400|500 400$/, { spoiled: /^(appName long|namespaceShowName odd)/ }),
    outcome(isSuccess, /^400/, {
      spoiled: /^(namespace|namespaceId|groupName|clusterName) (odd|long)/,
      call: /namespace|\/list$|beat$/,
    }),
    outcome(isSuccess, /^400|500 400$/, { spoiled: /^(dataId|group|serviceName|ip) (absent|blank)/ }),
  ],
  "A parameter that Muster can do without": [
    outcome(FAILURE, isSuccess, {
      spoiled: /^(pageNo|pageSize|clusterName|protectThreshold) (absent|blank)/,
    }),
    outcome(FAILURE, isSuccess, { spoiled: /^(weight|metadata) absent/, call: "PATCH /v2/ns/instance" }),
    outcome(FAILURE, isSuccess, {
      spoiled: /^(dataId|group) (absent|odd)/,
      call: /search|config\/list|BatchListen/,
    }),
    outcome(FAILURE, isSuccess, { spoiled: "ephemeral word", call: /^(GET|PUT)|InstanceRequest/ }),
    outcome("400", isSuccess, { spoiled: /^(ip|port) /, call: /publisher|beat$/ }),
  ],

  "Unset namespace or group": [
    outcome("ErrorResponse 500 500", isSuccess, { spoiled: /^groupName (absent|blank)/ }),
    {
      spoiled: /^groupName (absent|blank)/,
      field: lastly("groupName"),
      nacos: EMPTY,
      muster: "DEFAULT_GROUP",
    },
  ],
  "Generated `instanceId`": [{ field: lastly("instanceId"), nacos: EMPTY, muster: /^[\d.]+#\d+#\w+#\w+@@/ }],
  "`instanceIdGenerator` in a host": [
    { field: lastly("instanceIdGenerator"), nacos: "simple", muster: ABSENT },
  ],
  Metadata: [outcome(FAILURE, isSuccess, { story: "long metadata" })],
  "`_` in a cluster name": [outcome(FAILURE, isSuccess, { story: "an underscore in a cluster" })],
  "Kind of a service": [
    outcome(/^400/, isSuccess, { story: "a created service takes either kind" }),
    { field: lastly("ephemeral"), nacos: false, when: ({ step }) => step.emptied },
  ],
  "A cluster's settings": [
    { story: "settings of clusters", field: lastly("healthy reachProtectionThreshold"), nacos: true },
    { story: "settings of clusters", field: lastly("clusters west") },
  ],
  "The override of a persistent instance that leaves": [
    { story: "an instance comes back", field: lastly("weight metadata.a"), nacos: [2, "b"] },
  ],
  "One address published by two connections": [
    { story: "one address from two connections", field: lastly("hosts") },
  ],
  "An update of an instance or service leaves a field out": [
    { story: "an update leaves fields out", field: lastly("weight"), nacos: 1, muster: 5 },
    { story: "an update leaves fields out", field: lastly("team"), nacos: ABSENT },
  ],
  "An update names an absent instance": [
    outcome(isSuccess, /^404/, { story: "an unknown instance", call: /^PUT .*instance$/ }),
  ],
  "A label selector": [
    outcome(isSuccess, /^400/, { story: "a label selector" }),
    { call: /selector\/types/, field: "body.data", muster: (types) => String(types) === "none" },
  ],
  "`healthyOnly` in `/v3/client`": [
    {
      call: "GET /v3/client/ns/instance/list",
      field: "body.data",
      when: ({ step }) => step.with.healthyOnly === "true",
    },
  ],
  "The reply to a batch edit": [{ field: /\.updated\[]$/, nacos: /:ephemeral$/, muster: /:persist$/ }],
  "`triggerFlag` in the catalog": [{ field: lastly("triggerFlag") }],
  "The port of a gRPC subscriber": [
    { call: /subscribe/, field: lastly("port"), nacos: 0 },
    {
      call: /subscribe/,
      field: lastly("addr addrStr address"),
      nacos: /^127\.0\.0\.1(:0)?$/,
      muster: /^127\.0\.0\.1:\d+$/,
    },
  ],
  "A service's publishers, asked for with no address": [
    {
      call: "GET /v2/ns/client/service/publisher/list",
      field: "body.data",
      nacos: isEmptyList,
      when: ({ step }) => !step.with.ip || !step.with.port,
    },
  ],
  "The instances of an unknown service in `/v2/ns/catalog`": [
    outcome("200 0", "404 20004", { call: "GET /v2/ns/catalog/instances" }),
  ],
  "Setting a persistent instance's health": [
    outcome(/^400/, isSuccess, { call: /health/, story: "health set by hand" }),
  ],
  "Metadata that cannot be a Prometheus label": [
    { call: /prometheus/, field: /\.labels\.\W+$/, muster: ABSENT },
  ],
  Switches: [
    outcome(isSuccess, /^501/, { call: /switches/, when: ({ step }) => step.with.entry === "noSuchSwitch" }),
  ],

  "A publish leaves out the type, description, use, effect or schema": [
    { story: "a publish leaves details out", field: lastly("type desc use"), nacos: [null, "text"] },
  ],
  "A publish changes nothing": [
    { story: "a publish changes nothing", field: lastly("totalCount pageItems") },
  ],
  "Removing a config": [
    { story: "a config with a beta is removed", call: /beta/, field: "body.data", muster: null },
    outcome(isSuccess, /^404/, { story: "a config with a beta is removed", call: /beta/ }),
  ],
  "Removing a tagged version over HTTP": [
    outcome(/^500/, isSuccess, { story: "a tag is removed", call: /^DELETE/ }),
    outcome(isSuccess, FAILURE, { story: "a tag is removed", when: ({ step }) => step.with.tag }),
  ],
  "Withdrawing a beta that is not there": [
    outcome(/^200 (500|30000)$/, isSuccess, { call: /^DELETE .*beta/ }),
  ],
  "The type of a gray version": [{ story: "a beta of another type", field: "body.contentType" }],
  "A notice that changes nothing for its listener": [
    { field: "body.notices", muster: isEmptyList, when: ({ step }) => step.unaffected },
  ],
  "The default namespace spelled `public`": [
    outcome(/^404/, isSuccess, { story: "the default namespace" }),
    { story: "the default namespace", field: "body.notices[].tenant", nacos: ABSENT, muster: "public" },
    {
      story: "the default namespace",
      field: /^body(\.notices|(\.data)?\.(totalCount|pagesAvailable|pageItems))?$/,
      nacos: [0, ["", isEmptyList]],
    },
  ],
  "`tag` in the reply to a query": [
    { call: "ConfigQueryRequest", field: "body.tag", muster: ABSENT, when: failed },
  ],
  "A poll that asks not to be held": [
    {
      call: "POST /v1/cs/configs/listener",
      field: "body",
      nacos: "",
      when: ({ step }) => !step.headers?.["Long-Pulling-Timeout"],
    },
  ],
  "A history record that does not exist": [
    outcome(["200", "200 0", "400 20002"], /^404/, {
      call: /history(\/previous|\/detail)?$/,
      when: ({ sequence, step }) => /^an unknown config/.test(sequence) || step.spoiled === "nid huge",
    }),
  ],
  "`history/previous` of a config that has never changed": [
    { call: /previous$/, field: /^body(\.data)?$/, nacos: EMPTY, muster: (record) => record.opType === "I" },
    // Nacos 3.0.3 finds the record only if two of its id generators happened to agree.
    outcome("400 20002", "200 0", {
      call: "GET /v3/admin/cs/history/previous",
      when: ({ reply }) => reply.body.data.opType === "I",
      rare: true,
    }),
  ],
  "`opType` in history": [{ field: lastly("opType"), when: ({ nacos, muster }) => nacos.trim() === muster }],
  "`history/detail` of an update": [outcome("500 10002", "200 0", { call: "GET /v2/cs/history/detail" })],
  "An export names an unknown id": [outcome("200", /^404/, { story: "an unknown config", call: /export/ })],
  "An import meets a config that exists": [
    {
      story: "an import meets a config",
      field: lastly("succCount skipCount skipData failData"),
      when: ({ major }) => major === 2,
    },
  ],
  "The tags of a clone": [{ story: "a clone", field: lastly("configTags"), nacos: null }],
  "An archive without `.metadata.yml` in version 3": [
    outcome("500 30000", "200 0", { story: "an archive of Nacos 1" }),
  ],
  "A namespace that holds configs but was never created": [
    outcome(FAILURE, isSuccess, { story: "a namespace that was never created" }),
    { story: "a namespace that was never created", field: "body.data", nacos: isEmptyList },
  ],
  "Changing a namespace that does not exist": [
    outcome(isSuccess, /^404/, { story: "the life of a namespace", call: /^PUT/ }),
  ],

  "The list of users": [{ call: /auth\/user/, field: lastly("password"), muster: "" }],
  "A refused change of accounts": [
    outcome("200", /^400 /, { story: "accounts", call: /^POST \/v3/ }),
    outcome(["500", "400"], /^40[03]/, { story: "accounts", call: /^POST .*\/users?(\/login)?$/ }),
  ],
  "Giving a user a role again": [
    outcome(["400", "200"], isSuccess, { story: "accounts", call: /^POST .*roles?$/ }),
  ],
  "The administrator changes a password in version 3": [
    outcome("403", TEXT, { story: "accounts", call: "PUT /v3/auth/user" }),
  ],
};

function matches(pattern, value) {
  if (Array.isArray(pattern)) return pattern.some((one) => matches(one, value));
  if (pattern instanceof RegExp) return TEXT(value) && pattern.test(value);
  return typeof pattern === "function" ? pattern(value) : pattern === value;
}

const RULES = Object.entries(ACCEPTED).flatMap(([subject, rules]) =>
  rules.map((rule) => ({
    subject,
    rule,
    patterns: Object.entries(rule).filter(([name]) => name !== "rare"),
  })),
);

/** The subject and the rule that accept a difference, or undefined. */
export function acceptance(difference) {
  const { sequence, step } = difference;
  const facts = {
    ...difference,
    story: sequence.replace(/ \(v\d\)$/, ""),
    call: step.call,
    spoiled: step.spoiled,
    when: difference,
  };
  return RULES.find(({ patterns }) => patterns.every(([name, pattern]) => matches(pattern, facts[name])));
}
