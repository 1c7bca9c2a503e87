import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants, gzip } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** Two steps higher take ten times as long, to save a twentieth. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } };

/** Done here, so that a node only has to pick a file. */
const compressAssets: Plugin = {
  name: "compress-assets",
  async writeBundle({ dir = "" }, bundle): Promise<void> {
    const assets = Object.keys(bundle).filter((name) => name.startsWith("assets/"));
    await Promise.all(
      assets.map(async (name) => {
        const file = join(dir, name);
        const bytes = await readFile(file);
        await writeFile(`${file}.br`, await promisify(brotliCompress)(bytes, BROTLI));
        await writeFile(`${file}.gz`, await promisify(gzip)(bytes, { level: 9 }));
      }),
    );
  },
};

export default defineConfig({
  // The context path, and whatever a proxy puts before it, are not known until the page is loaded.
  base: "./",
  html: { cspNonce: "{{nonce}}" },
  logLevel: "warn",
  plugins: [compressAssets],
  build: {
    outDir: "../../dist/console",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
    // The libraries say "use client" for servers that render pages, and there is none here.
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
