/**
 * Makes a component of the project in the working folder, for `rillgate build`.
 *
 *     node build.js WIT_FOLDER CACHE_FOLDER COMPONENT
 */

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { bundle, BUNDLE } from "./bundle.js";
import { BuildError, digest, installTools } from "./install.js";

const OLDEST_NODE = 20;

/**
 * @param {string} wit
 * @param {string} cache
 * @param {string} component
 */
async function build(wit, cache, component) {
  if (parseInt(process.versions.node) < OLDEST_NODE) {
    throw new BuildError(`Node.js ${process.version} is too old: install ${OLDEST_NODE} or later`);
  }
  const tools = installTools(cache);
  const { code, origins } = await bundle(tools);
  if (fs.existsSync("tsconfig.json")) checkTypes(tools);

  const source = path.join(path.dirname(component), BUNDLE);
  const options = ["--wit", wit, "--disable", "http", "fetch-event", "--out", component];
  // The last step is slow, and so is the host's compiling of a component that it has not seen.
  const inputs = digest(code, tools, fs.readFileSync(path.join(wit, "operator.wit")), ...options);
  const stamp = `${component}.inputs`;
  const isBuilt = fs.existsSync(component) && fs.existsSync(stamp);
  if (isBuilt && fs.readFileSync(stamp, "utf8") === inputs) return;
  fs.rmSync(stamp, { force: true });
  fs.writeFileSync(source, code);
  componentize(tools, [source, ...options], origins);
  fs.writeFileSync(stamp, inputs);
}

/** @param {string} tools */
function checkTypes(tools) {
  const tsc = path.join(tools, "node_modules/.bin/tsc");
  const { status } = spawnSync(tsc, ["--noEmit"], { stdio: "inherit" });
  if (status !== 0) throw new BuildError("the operator has type errors");
}

/**
 * Runs the bundle's top level in the engine, and saves both as a component.
 * @param {string} tools
 * @param {string[]} args
 * @param {string[]} origins
 */
function componentize(tools, args, origins) {
  const jco = path.join(tools, "node_modules/.bin/jco");
  const run = spawnSync(jco, ["componentize", ...args], { encoding: "utf8" });
  if (run.error) throw run.error;
  if (run.status === 0) return;
  const place = new RegExp(`${BUNDLE}:(\\d+):\\d+`, "g");
  const traced = (run.stdout + run.stderr).replace(
    place,
    (frame, line) => origins[Number(line) - 1] || frame,
  );
  // Frames within jco say nothing about the operator.
  console.error(traced.replace(/^ +at .*\(?(file|node):.*\n/gm, "").trim());
  throw new BuildError("the operator cannot be made a component");
}

try {
  const [wit, cache, component] = process.argv.slice(2);
  if (!wit || !cache || !component) throw new BuildError("usage: build.js WIT CACHE COMPONENT");
  await build(wit, cache, component);
} catch (error) {
  if (!(error instanceof BuildError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
