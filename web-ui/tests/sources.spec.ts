import { expect } from "@playwright/test";
import { join } from "node:path";

import { photograph, SOURCE_TOKEN, test, TOKEN } from "./server";

/** It reads its first record, and the next one days later. */
function slowJob(name: string, dir?: string) {
  return {
    name,
    parallelism: 1,
    restart: { delay: "50ms", max_delay: "50ms", attempts: 1 },
    sources: { events: { type: "http", token: { env: "SOURCE_TOKEN" }, dir, rate: 0.000001 } },
    sinks: { out: { type: "discard", input: "events" } },
  };
}

test("a source's lag shows, and guards its job from deletion", async ({ page, server }) => {
  await server.post("/jobs", slowJob("slow"));
  await server.post("/jobs/slow/sources/events", Array(1235).fill({}), SOURCE_TOKEN);
  await page.goto(`${server.url}/jobs/slow#token=${TOKEN}`);
  const card = page.getByRole("link", { name: /http source/ });
  await expect(card).toContainText("Yet to read1,234");
  await photograph(page, "lag");
  await card.click();
  await expect(page.getByText(`${server.url}/api/v1/jobs/slow/sources/events`)).toBeVisible();

  await server.post("/jobs/slow/cancel");
  await page.getByRole("button", { name: "Delete…" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(dialog).toContainText("accepted records that no checkpoint covers");
  await dialog.getByRole("checkbox").check();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("No jobs yet")).toBeVisible();
});

test("a source's outage shows with its cause, and passes", async ({ page, server }) => {
  const path = join(server.files, "requests");
  await server.post("/jobs", slowJob("first", path));
  const savepoint = await server.post("/jobs/first/savepoints");
  await server.post(`/jobs?from=${encodeURIComponent(savepoint.path)}`, slowJob("second", path));
  await page.goto(`${server.url}/jobs/second#token=${TOKEN}`);
  const status = page.getByRole("status", { name: "Job status" });
  await expect(status).toHaveText("restarting");
  await expect(page.getByRole("alert")).toContainText("is using the log of requests");
  await photograph(page, "outage");

  await server.post("/jobs/first/stop");
  await expect(status).toHaveText("running");
  await expect(page.getByRole("alert")).toBeHidden();
});
