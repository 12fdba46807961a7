import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "tests",
  workers: 1,
  reporter: "list",
  forbidOnly: true,
  // Only a hang takes this long, however busy the machine is.
  timeout: 400_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1280, height: 800 },
    launchOptions: {
      executablePath: process.env.RILLGATE_CHROMIUM,
      args: ["--disable-gpu", "--disable-quic", "--no-proxy-server"],
    },
  },
});
