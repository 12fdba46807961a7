/** Joins an operator, its dependencies and the SDK into one module. */

import fs from "node:fs";
import { createRequire, SourceMap } from "node:module";
import path from "node:path";
import { BuildError } from "./install.js";

/** The SDK knows stack frames by this name. */
export const BUNDLE = "operator.bundle.js";

const SDK = "rillgate-sdk";
const ENTRY = "rillgate-entry.js";
/** Declared at the bundle's end, where it moves no line. */
const ORIGINS = "rillgate$origins";

/**
 * Bundles the project in the working folder.
 * @param {string} tools
 * @returns {Promise<{ code: string, origins: string[] }>}
 */
export async function bundle(tools) {
  const require = createRequire(path.join(tools, "package.json"));
  const esbuild = /** @type {typeof import("esbuild")} */ (require("esbuild"));
  const contents = `
    import { createHandler } from "${SDK}/component";
    import operator from ${JSON.stringify(mainModule())};
    export const handler = createHandler(operator, () => ${ORIGINS});`;
  const { outputFiles } = await esbuild
    .build({
      stdin: { contents, sourcefile: ENTRY, resolveDir: process.cwd() },
      bundle: true,
      format: "esm",
      platform: "browser",
      target: "es2023",
      external: ["rillgate:*"],
      outfile: BUNDLE,
      sourcemap: "external",
      sourcesContent: false,
      write: false,
      logLevel: "warning",
    })
    .catch((/** @type {unknown} */ cause) => {
      const isReported = cause instanceof Error && "errors" in cause;
      throw isReported ? new BuildError("the operator cannot be bundled") : cause;
    });
  const output = (/** @type {string} */ ending) =>
    outputFiles.find((file) => file.path.endsWith(ending))?.text ?? "";
  const origins = traceLines(output(".js"), output(".map"));
  return { code: `${output(".js")}var ${ORIGINS} = ${JSON.stringify(origins)};\n`, origins };
}

/** @returns {string} */
function mainModule() {
  const { main } = /** @type {{ main?: string }} */ (
    JSON.parse(fs.readFileSync("package.json", "utf8"))
  );
  if (typeof main !== "string" || !fs.existsSync(main)) {
    throw new BuildError('"main" in package.json must name the operator\'s source file');
  }
  if (!fs.existsSync(`node_modules/${SDK}`)) {
    throw new BuildError(`add "${SDK}": "file:.rillgate/sdk" to "dependencies" in package.json`);
  }
  return path.resolve(main);
}

/**
 * For each line of the bundle, the author's `file:line`, or "" if it is the SDK's.
 * @param {string} code
 * @param {string} sourceMap
 * @returns {string[]}
 */
function traceLines(code, sourceMap) {
  const map = new SourceMap(JSON.parse(sourceMap));
  const sdk = path.relative(".", fs.realpathSync(`node_modules/${SDK}/src`));
  return code.split("\n").map((text, line) => {
    const entry = map.findEntry(line, Math.max(0, text.search(/\S/)));
    if (!("originalSource" in entry)) return "";
    const file = decodeURI(entry.originalSource);
    return file === ENTRY || file.startsWith(sdk) ? "" : `${file}:${entry.originalLine + 1}`;
  });
}
