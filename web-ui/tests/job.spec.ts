import { expect, type Page } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { given, photograph, test, TOKEN } from "./server";

const MARKUP = `<img src=x onerror=alert(1)><b id=injected>bold</b>`;

function definition(file: string) {
  return `name = "orders"
parallelism = 1
checkpoints.interval = "1s"

[sources.incoming]
type = "file"
path = "${file}"
rate = 20
time = { field = "ts", max_delay = "1s" }

[operators.numbered]
use = "witness"
input = "incoming"
key = "customer"
on_error = "skip"
config = { role = "number", obeys = "do", quotes = "${MARKUP}" }

[sinks.out]
type = "discard"
input = "numbered"
`;
}

async function type(page: Page, text: string) {
  await page.getByRole("textbox", { name: "Job definition" }).press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

async function confirm(page: Page, verb: string) {
  await page.getByRole("dialog").getByRole("button", { name: verb }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}

test("a job's life, from upload to deletion, with markup in its records", async ({
  page,
  server,
}) => {
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const table = (name: string) => page.getByRole("table", { name, exact: true });
  const status = page.getByRole("status", { name: "Job status" });
  const file = join(server.files, "orders.jsonl");
  const order = (id: number) => {
    const customer = id % 2 ? MARKUP : "plain";
    return { id, customer, ts: 1735689600000 + 1000 * id, do: { 2: "say", 4: "fail" }[id] };
  };
  writeFileSync(
    file,
    Array.from({ length: 20_000 }, (_, id) => JSON.stringify(order(id))).join("\n"),
  );

  await test.step("upload", async () => {
    await page.goto(`${server.url}/operators#token=${TOKEN}`);
    await page.getByLabel("Component").setInputFiles(file);
    await button("Upload").click();
    await expect(page.getByRole("alert")).toContainText("WebAssembly");
    await page.getByLabel("Component").setInputFiles(given("WITNESS"));
    await page.getByLabel("Name", { exact: true }).fill("witness");
    await button("Upload").click();
    await expect(table("Versions")).toContainText("witness@1");
    await photograph(page, "operators");
  });

  await test.step("a mistake shows in place, and the mended job deploys", async () => {
    await link("Jobs").click();
    await link("New job").click();
    await type(page, definition(file).replace("rate =", "raet ="));
    await expect(page.getByRole("alert")).toContainText("Line 8: unknown key raet");
    await expect(page.locator(".cm-lintRange-error")).toHaveText("raet");
    await photograph(page, "deploy");
    await type(page, definition(file));
    await expect(page.getByText("No mistakes found.")).toBeVisible();
    await button("Deploy").click();
    await expect(status).toHaveText("running");
    await expect(page.getByRole("region", { name: "Graph" })).toContainText("orders.jsonl");
    await expect(page.locator(".react-flow__edge")).toHaveCount(2);
    await expect(page.locator(".recharts-line")).toHaveCount(2);
    await photograph(page, "overview");
  });

  await test.step("records, keys and logs are text", async () => {
    await page.getByRole("link", { name: /^incoming/ }).click();
    await expect(table("Sampled records")).toContainText(MARKUP);
    await page.goBack();
    await page.getByRole("link", { name: /^numbered/ }).click();
    await page.getByLabel("Key", { exact: true }).fill(MARKUP);
    await button("Look up").click();
    await page.reload();
    await expect(table("States")).toContainText(/count\d+/);
    await expect(page.getByRole("region", { name: "State" })).toContainText(MARKUP);
    await expect(table("Sampled records")).toBeVisible();
    await photograph(page, "node");
    await link("Logs").click();
    await expect(table("Log")).toContainText(`told to say "${MARKUP}"`);
    await expect(table("Log")).toContainText(`told to fail with "${MARKUP}"`);
    await expect(page.locator("#injected")).toHaveCount(0);
    await photograph(page, "logs");
    await page.getByLabel("Least level").selectOption("warn");
    await expect(table("Log")).not.toContainText("told to say");
  });

  await test.step("rescale", async () => {
    await button("Rescale…").click();
    await page.getByLabel("Parallelism").fill("3");
    await photograph(page, "rescale");
    await confirm(page, "Rescale");
    await expect(page.getByText("revision 2 · parallelism 3")).toBeVisible();
  });

  await test.step("the history, and one checkpoint's timeline", async () => {
    await link("Checkpoints").click();
    await expect(table("Percentiles")).toContainText("p99");
    await page.getByText("Restores", { exact: true }).last().click();
    await expect(table("Restores").getByRole("row")).toHaveCount(2);
    await photograph(page, "checkpoints");
    const { id } = (await server.read("/jobs/orders")).last_checkpoint;
    await table("Checkpoint history")
      .getByRole("link", { name: String(id), exact: true })
      .click();
    const { explanation } = await server.read(`/jobs/orders/checkpoints/${id}`);
    await expect(page.getByText(explanation.replaceAll("`", ""))).toBeVisible();
    await expect(table("Timeline per subtask").getByRole("row", { name: /numbered/ })).toHaveCount(
      3,
    );
    await photograph(page, "checkpoint");
    await button("Checkpoint").click();
    await expect(page).not.toHaveURL(new RegExp(`/${id}$`));
  });

  await test.step("a savepoint, and a restore from it", async () => {
    const path = join(server.files, "saved");
    await button("Savepoint…").click();
    await page.getByLabel("New folder").fill(path);
    await confirm(page, "Savepoint");
    const saved = table("Savepoints").getByRole("row").filter({ hasText: path });
    await expect(saved).toContainText("request");
    await expect(table("Retained checkpoints")).toBeVisible();
    await photograph(page, "snapshots");
    await saved.getByRole("button", { name: "Restore…" }).click();
    await confirm(page, "Restore");
    expect((await server.read("/jobs/orders/checkpoints")).restores[0].path).toBe(path);
  });

  await test.step("upgrade and roll back", async () => {
    await link("Definition").click();
    await type(page, definition(file).replace("rate = 20", "rate = 30"));
    await button("Upgrade").click();
    await expect(page).toHaveURL(/orders$/);
    await expect(page.getByText("revision 3 · parallelism 1")).toBeVisible();
    await link("Definition").click();
    await button("Roll back…").click();
    await confirm(page, "Roll back");
    await expect(page.getByText("revision 2 · parallelism 3")).toBeVisible();
    await expect(page.getByRole("textbox", { name: "Job definition" })).toContainText("rate = 20");
    await photograph(page, "definition");
  });

  await test.step("stop and delete", async () => {
    await link("Jobs").click();
    await expect(table("Jobs").getByRole("row", { name: /orders/ })).toContainText(/running.*ago/);
    await photograph(page, "jobs");
    await link("orders").click();
    await button("Stop…").click();
    await confirm(page, "Stop");
    await expect(status).toHaveText("stopped");
    await button("Delete…").click();
    await confirm(page, "Delete");
    await expect(page.getByText("No jobs yet")).toBeVisible();
  });
});
