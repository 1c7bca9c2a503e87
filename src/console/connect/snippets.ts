import { sdkAddressOf } from "../../client/admin/http.js";

export interface Target {
  /** Where the API is, with a slash at its end. */
  url: URL;
  /** Undefined for the default one. */
  namespace: string | undefined;
  /** Undefined while login is off. */
  username: string | undefined;
}

type Line = string | false | undefined;

/** JSON's way to write a text is also right in YAML, Java and JavaScript. */
const quoted = JSON.stringify;

function text(lines: Line[]): string {
  return lines.filter((line) => typeof line === "string").join("\n");
}

/** Undefined where it is what SDKs assume. */
function contextPathOf({ pathname }: URL): string | undefined {
  return pathname === "/nacos/" ? undefined : pathname.replace(/(?<=.)\/$/, "");
}

function spring({ url, namespace, username }: Target): string {
  const contextPath = contextPathOf(url);
  return text([
    "# application.yaml, with spring-cloud-starter-alibaba-nacos-discovery and -config",
    "spring:",
    "  application:",
    "    name: orders",
    "  config:",
    "    import: optional:nacos:orders.yaml",
    "  cloud:",
    "    nacos:",
    `      server-addr: ${quoted(sdkAddressOf(url))}`,
    username && `      username: ${quoted(username)}`,
    username && `      password: \${MUSTER_PASSWORD}`,
    ...["discovery", "config"].flatMap((part) => [
      (namespace || contextPath) && `      ${part}:`,
      namespace && `        namespace: ${quoted(namespace)}`,
      contextPath && `        context-path: ${quoted(contextPath)}`,
    ]),
  ]);
}

function java({ url, namespace, username }: Target): string {
  const settings = { serverAddr: sdkAddressOf(url), contextPath: contextPathOf(url), namespace, username };
  return text([
    "// With com.alibaba.nacos:nacos-client",
    "Properties properties = new Properties();",
    ...Object.entries(settings).map(
      ([name, value]) => value && `properties.put("${name}", ${quoted(value)});`,
    ),
    username && 'properties.put("password", System.getenv("MUSTER_PASSWORD"));',
    "",
    'NacosFactory.createNamingService(properties).registerInstance("orders", "127.0.0.1", 8080);',
    'String config = NacosFactory.createConfigService(properties).getConfig("orders.yaml", "DEFAULT_GROUP", 3000);',
  ]);
}

function node({ url, namespace, username }: Target): string {
  const settings = { servers: sdkAddressOf(url), contextPath: contextPathOf(url), namespace, username };
  return text([
    'import { MusterClient } from "muster-registry/client";',
    "",
    "const client = new MusterClient({",
    ...Object.entries(settings).map(([name, value]) => value && `  ${name}: ${quoted(value)},`),
    username && "  password: process.env.MUSTER_PASSWORD,",
    "});",
    'await client.naming.register("orders", { ip: "127.0.0.1", port: 8080 });',
  ]);
}

function curl({ url, namespace, username }: Target): string {
  const word = (given: string): string => `'${given.replaceAll("'", "'\\''")}'`;
  const command = username ? `curl -u ${word(username)}:"$MUSTER_PASSWORD"` : "curl";
  const within = namespace ? ` -d ${word(`namespaceId=${namespace}`)}` : "";
  return text([
    `${command} ${word(`${url}v3/client/ns/instance`)} \\`,
    `  -d serviceName=orders -d ip=127.0.0.1 -d port=8080${within}`,
    "",
    `${command} ${word(`${url}v3/admin/cs/config`)} \\`,
    `  -d dataId=orders.yaml -d groupName=DEFAULT_GROUP -d type=yaml -d 'content=timeout: 3s'${within}`,
  ]);
}

export const SNIPPETS = new Map([
  ["Spring Cloud", spring],
  ["Java", java],
  ["Node.js", node],
  ["curl", curl],
]);
