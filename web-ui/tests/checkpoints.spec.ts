import { expect } from "@playwright/test";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { given, photograph, test, TOKEN } from "./server";

test("the overview names a slow checkpoint's cause", async ({ page, server }) => {
  const [path, use] = [join(server.files, "in.jsonl"), join(server.files, "witness.wasm")];
  copyFileSync(given("WITNESS"), use);
  writeFileSync(path, `{"do":"sleep 7"}\n{}\n`);
  const config = { role: "pass", obeys: "do" };
  await server.post("/jobs", {
    name: "slow",
    parallelism: 1,
    checkpoints: { interval: "1h" },
    sources: { orders: { type: "file", path, rate: 0.000001 } },
    operators: { sleeper: { use, input: "orders", limits: { call: "1h" }, config } },
    sinks: { out: { type: "discard", input: "sleeper" } },
  });
  const log = async () => JSON.stringify(await server.read("/jobs/slow/logs"));
  await expect.poll(log).toContain("falling asleep");
  await server.post("/jobs/slow/checkpoints");
  await server.post("/jobs/slow/checkpoints");

  await page.goto(`${server.url}/jobs/slow#token=${TOKEN}`);
  const graph = page.getByRole("region", { name: "Graph" });
  await expect(graph).toContainText(/Checkpoint 1: .*waited behind records or a call/);
  await photograph(page, "slow-checkpoint");
  await graph.getByRole("link", { name: "Checkpoint 1" }).click();
  await expect(page.getByRole("table", { name: "Timeline per subtask" })).toContainText("sleeper");
});
