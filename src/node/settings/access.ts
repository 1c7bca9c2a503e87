import { isIP } from "node:net";
import { FIRST_ADMIN, MAX_PASSWORD_BYTES } from "../../model/access.js";
import { isPublishedNacosKey, nacosKeyBytes, SHORTEST_NACOS_KEY_BYTES } from "../../model/nacos-key.js";
import { integer, itemsOf, type Kind, oneOf, setting } from "./setting.js";

const YEAR_SECONDS = 365 * 86_400;

function isSubnet(text: string): boolean {
  const [, ip = "", prefix = "0"] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isIP(ip) !== 0 && Number(prefix) <= (isIP(ip) === 4 ? 32 : 128);
}

const subnets: Kind<readonly string[]> = {
  placeholder: "address,…",
  expected: "addresses or subnets such as 10.0.0.0/8, joined by commas",
  read(given): string[] | undefined {
    const items = itemsOf(given);
    return items.every(isSubnet) ? items : undefined;
  },
};

export const ACCESS_SETTINGS = {
  adminPassword: setting<string | undefined>({
    description: `First password of the administrator, ${FIRST_ADMIN}; without it, one is generated`,
    kind: {
      placeholder: "password",
      expected: `from 1 to ${MAX_PASSWORD_BYTES} bytes long`,
      read: (given) =>
        typeof given === "string" && given !== "" && Buffer.byteLength(given) <= MAX_PASSWORD_BYTES
          ? given
          : undefined,
    },
    default: undefined,
    secret: true,
  }),
  tokenTtlSeconds: setting({
    description: "How long a token lasts; SDKs log in again before it ends",
    kind: integer("seconds", 1, YEAR_SECONDS),
    default: 18_000,
  }),
  nacosTokenKey: setting<string | undefined>({
    description: "The key with which a Nacos signs, so that its tokens are accepted during a move from it",
    kind: {
      placeholder: "key",
      expected: `Nacos's token.secret.key, of ${SHORTEST_NACOS_KEY_BYTES} bytes or more, and not one that Nacos has published, with which anybody can sign`,
      read: (given) =>
        typeof given === "string" &&
        nacosKeyBytes(given).length >= SHORTEST_NACOS_KEY_BYTES &&
        !isPublishedNacosKey(given)
          ? given
          : undefined,
    },
    default: undefined,
    secret: true,
  }),
  audit: setting<"on" | "off" | undefined>({
    description: "Whether each change is logged, at level info, with its user and address",
    kind: oneOf(["on", "off"]),
    default: undefined,
    defaultText: "on, unless --auth is off",
  }),
  trustedProxies: setting<readonly string[]>({
    description: "Proxies whose X-Forwarded-For header is believed",
    kind: subnets,
    default: [],
  }),
};
