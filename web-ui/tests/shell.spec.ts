import { expect, type Page } from "@playwright/test";

import { photograph, test, TOKEN } from "./server";

/** Presses Tab until the focus is on something with this text, and then Enter. */
async function tabTo(page: Page, text: string) {
  const isThere = () => page.evaluate((it) => document.activeElement?.textContent === it, text);
  for (let presses = 0; !(await isThere()); presses++) {
    expect(presses, `"${text}" is within reach`).toBeLessThan(40);
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
}

/** Waits until the page has read a route again. The second answer shows that the first is drawn. */
async function refreshed(page: Page, route: string) {
  await page.waitForResponse(`**/api/v1${route}`);
  await page.waitForResponse(`**/api/v1${route}`);
}

test("by keyboard alone, from signing in to the example's checkpoints", async ({
  page,
  server,
}) => {
  await page.goto(server.url);
  await expect(page.getByLabel("Token")).toBeFocused();
  await page.keyboard.type("wrong\n");
  await expect(page.getByRole("alert")).toContainText("does not take that token");
  await photograph(page, "sign-in");
  await expect(page.getByLabel("Token")).toBeFocused();
  await page.keyboard.type(TOKEN);
  await refreshed(page, "/server");
  await expect(page.getByLabel("Token")).toHaveValue(TOKEN);
  await page.keyboard.press("Enter");
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await photograph(page, "empty");

  await tabTo(page, "Run the example job");
  await expect(page.getByRole("status", { name: "Job status" })).toHaveText("running");
  await tabTo(page, "Stop…");
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.keyboard.press("Escape");
  await tabTo(page, "Checkpoints");
  await expect(page.getByRole("table", { name: "Checkpoint history" })).toContainText("completed");
  await tabTo(page, "Sign out");
  await expect(page.getByLabel("Token")).toBeVisible();
});

test("a link signs in, a theme lasts, and an outage shows and passes", async ({ page, server }) => {
  const brightness = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  await page.goto(`${server.url}/jobs/absent#token=${TOKEN}`);
  await expect(page.getByRole("alert")).toContainText("there is no job absent");
  const note = await page.getByRole("alert").elementHandle();
  await refreshed(page, "/jobs/absent");
  expect(await note?.evaluate((it) => it.isConnected), "the note does not blink").toBe(true);
  await expect(page).toHaveURL(`${server.url}/jobs/absent`);
  await page.goto(`${server.url}/nowhere`);
  await expect(page.getByText("There is no such page")).toBeVisible();
  await photograph(page, "not-found");

  expect(await brightness()).toBeGreaterThan(200);
  await page.getByLabel("Theme").selectOption("dark");
  await page.goto(server.url);
  await expect.poll(brightness).toBeLessThan(50);
  await page.getByLabel("Theme").selectOption("System theme");

  await page.getByRole("button", { name: "Run the example job" }).click();
  const status = page.getByRole("status", { name: "Job status" });
  await expect(status).toHaveText("running");
  await server.kill();
  await expect(page.getByRole("alert")).toContainText("The server does not answer");
  await photograph(page, "disconnected");
  await server.start();
  await expect(page.getByRole("alert")).toBeHidden();
  await expect(status).toHaveText("running");
  await page.setViewportSize({ width: 390, height: 800 });
  await photograph(page, "phone");
});
