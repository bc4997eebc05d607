import { defineConfig } from "@playwright/test";

import { launchOptions } from "./e2e/harness/browser";
import { PATIENCE } from "./e2e/harness/program";

export default defineConfig({
  testDir: "e2e",
  // Live audio is lost when the cores are busy.
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: PATIENCE,
  expect: { timeout: 60_000 },
  use: {
    launchOptions: launchOptions(),
    viewport: { width: 1280, height: 800 },
    actionTimeout: 60_000,
    screenshot: "only-on-failure",
  },
});
