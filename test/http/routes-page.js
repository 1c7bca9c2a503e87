/* Makes docs/routes.md from the route tables. Run it after `npm run build` to rewrite the page. */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ROUTES } from "#src/acceptor/http/routes.js";

export const ROUTES_PAGE = fileURLToPath(new URL("../../docs/routes.md", import.meta.url));

function rows(routes) {
  return routes
    .map(({ at, summary }) => `| ${at.map((place) => `\`${place}\``).join("<br>")} | ${summary} |`)
    .join("\n");
}

export function routesPage() {
  return `# HTTP routes

Paths follow the context path, \`/nacos\` by default. \`GET /nacos/openapi.json\` gives each route's parameters,
and [HTTP API](http.md) the rules that they share. \`node test/http/routes-page.js\` writes this page from the
route tables.

## Served

| Route | What it does |
|---|---|
${rows(ROUTES.filter(({ unserved }) => !unserved))}

## Not served

These routes of Nacos answer 501 with the reason. Those below \`/v3/console\`, which Nacos 3 serves on another
port for its own console, answer 404.

| Route | Why not |
|---|---|
${rows(ROUTES.filter(({ unserved }) => unserved))}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(ROUTES_PAGE, routesPage());
  execFileSync("npx", ["biome", "format", "--write", ROUTES_PAGE]);
}
