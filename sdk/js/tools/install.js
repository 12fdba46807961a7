/** Installs this folder's locked packages where all of a user's projects find them. */

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";

/** A failure that the user can mend, and which needs no stack trace. */
export class BuildError extends Error {}

const LOCK = new URL("package-lock.json", import.meta.url);

/**
 * @param {...(string | Uint8Array)} parts
 * @returns {string}
 */
export function digest(...parts) {
  return parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");
}

/**
 * @param {string} cache
 * @returns {string} The folder that holds the tools' `node_modules`.
 */
export function installTools(cache) {
  const version = digest(fs.readFileSync(LOCK), process.platform, process.arch).slice(0, 12);
  const tools = path.join(cache, `js-tools-${version}`);
  if (fs.existsSync(tools)) return tools;

  console.error(`Installing the JavaScript build tools into ${tools}, once`);
  fs.mkdirSync(cache, { recursive: true });
  // Only a whole installation gets the name, also if builds run side by side.
  const draft = fs.mkdtempSync(`${tools}-draft-`);
  try {
    fs.copyFileSync(LOCK, path.join(draft, "package-lock.json"));
    fs.copyFileSync(new URL("package.json", import.meta.url), path.join(draft, "package.json"));
    const flags = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"];
    const npm = spawnSync("npm", ["ci", ...flags], { cwd: draft, stdio: "inherit" });
    if (npm.status !== 0) throw new BuildError("npm could not install the build tools");
    fs.renameSync(draft, tools);
  } catch (error) {
    if (!fs.existsSync(tools)) throw error;
  } finally {
    fs.rmSync(draft, { recursive: true, force: true });
  }
  return tools;
}
