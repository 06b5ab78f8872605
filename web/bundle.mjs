// node bundle.mjs FOLDER: writes the page to FOLDER/bundle, with the packages in FOLDER/node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const LIBRARIES = ["preact", "@dagrejs/dagre", "@dagrejs/graphlib", "eventsource-parser"];

const folder = resolve(process.argv[2]);
const source = (name) => fileURLToPath(new URL(name, import.meta.url));
const licence = (name) => readFileSync(join(folder, "node_modules", name, "LICENSE"), "utf8");
const esbuild = createRequire(join(folder, "package.json"))("esbuild");

await esbuild.build({
  entryPoints: ["app.tsx", "index.html", "icon.svg"].map(source),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "bundle",
  // An alias is looked up from the working folder, and not from the file that imports it.
  absWorkingDir: folder,
  alias: Object.fromEntries(LIBRARIES.map((name) => [name, name])),
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "none",
  footer: { js: LIBRARIES.map((name) => `/*! ${name}\n\n${licence(name)}*/`).join("\n") },
  logLevel: "warning",
});
