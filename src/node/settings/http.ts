import { itemsOf, type Kind, setting } from "./setting.js";

const path: Kind<string> = {
  placeholder: "path",
  expected: "a path such as /nacos, or / for none",
  read(given): string | undefined {
    if (typeof given !== "string" || !/^[\w./~-]+$/.test(given.trim())) return undefined;
    return `/${given.trim().split("/").filter(Boolean).join("/")}`;
  },
};

const hostNames: Kind<readonly string[]> = {
  placeholder: "name,…",
  expected: "host names without a scheme or port, joined by commas",
  read(given): string[] | undefined {
    const names = itemsOf(String(given).toLowerCase());
    return names.every((name) => /^[\w.-]+$/.test(name)) ? names : undefined;
  },
};

export const HTTP_SETTINGS = {
  contextPath: setting({ description: "Path below which HTTP is served", kind: path, default: "/nacos" }),
  allowedHosts: setting<readonly string[]>({
    description: "Host names by which a browser may reach this node while login is not on",
    kind: hostNames,
    default: [],
    defaultText: "addresses, localhost and the advertised host",
  }),
};
