import { test as base, expect, type Page } from "@playwright/test";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const TOKEN = "a-token-that-only-tests-know";
export const SOURCE_TOKEN = "the-token-of-a-source";

export function given(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set; \`make test\` sets it`);
  return value;
}

/** A real `rillgate serve` on loopback, with folders of its own. */
class Server {
  readonly root = mkdtempSync(join(tmpdir(), "rillgate-"));
  readonly files = join(this.root, "files");
  url = "http://127.0.0.1:0";
  private process?: ChildProcess;

  /** A second start keeps the port of the first. */
  async start() {
    mkdirSync(this.files, { recursive: true });
    const flags = ["--data", join(this.root, "data"), "--allow-path", this.files];
    const child = spawn(
      given("RILLGATE"),
      ["serve", "--listen", new URL(this.url).host, "--allow-env", "SOURCE_TOKEN", ...flags],
      {
        env: { RILLGATE_TOKEN: TOKEN, SOURCE_TOKEN },
      },
    );
    this.process = child;
    this.url = await new Promise((resolve, reject) => {
      let log = "";
      child.stderr.on("data", (text) => {
        const url = /Listening on (\S+)\n/.exec((log += text))?.[1];
        if (url) resolve(url);
      });
      child.on("exit", () => reject(new Error(log)));
    });
  }

  async kill() {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  async post(route: string, body?: unknown, token = TOKEN) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body) };
    const answer = await fetch(`${this.url}/api/v1${route}`, request);
    expect(answer.ok, await answer.clone().text()).toBe(true);
    return answer.json();
  }

  async read(route: string) {
    const headers = { Authorization: `Bearer ${TOKEN}` };
    return (await fetch(`${this.url}/api/v1${route}`, { headers })).json();
  }
}

/** Each test fails if its page throws, opens a message box, or loads anything from elsewhere. */
export const test = base.extend<{ server: Server }>({
  server: async ({ page }, use) => {
    const server = new Server();
    await server.start();
    const mishaps: string[] = [];
    page.on("pageerror", (error) => mishaps.push(error.message));
    page.on("dialog", (dialog) => {
      mishaps.push(dialog.message());
      void dialog.dismiss();
    });
    page.on("console", (line) => {
      if (line.text().includes("Content Security Policy")) mishaps.push(line.text());
    });
    page.on("request", (request) => {
      if (!request.url().startsWith(server.url)) mishaps.push(request.url());
    });
    await use(server);
    await server.kill();
    rmSync(server.root, { recursive: true });
    expect(mishaps).toEqual([]);
  },
});

/** Leaves a picture in each theme, of a page that must not be wider than the window. */
export async function photograph(page: Page, name: string) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `test-results/${name}-${colorScheme}.png`, fullPage: true });
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
}
