// Takes pictures of the pages in both themes and at a phone's width, to judge by eye:
//   JARVIS_BINARY=… npx tsx e2e/screenshots.ts FOLDER [PAGE…]

import { join } from "node:path";

import { chromium } from "@playwright/test";

import { launchOptions, serveOwnBuild, watchForFaults } from "./harness/browser";
import { PAGES, signIn, visit } from "./harness/dashboard";
import { liveADay } from "./harness/day";
import { Jarvis } from "./harness/jarvis";

const LOOKS = [
  { name: "light", colorScheme: "light", width: 1280, height: 860 },
  { name: "dark", colorScheme: "dark", width: 1280, height: 860 },
  { name: "phone", colorScheme: "light", width: 375, height: 760 },
] as const;

const [folder = "test-results/screenshots", ...chosen] = process.argv.slice(2);
const jarvis = await Jarvis.start();
const browser = await chromium.launch(launchOptions());
try {
  await liveADay(jarvis);
  const context = await browser.newContext();
  await serveOwnBuild(context);
  const faults = await watchForFaults(context);
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  await signIn(page, jarvis);
  for (const name of chosen.length ? chosen : PAGES) {
    await visit(page, name);
    for (const { name: look, colorScheme, width, height } of LOOKS) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(folder, `${name}-${look}.png`),
        fullPage: true,
        animations: "disabled",
      });
    }
  }
  for (const fault of faults) console.error(fault);
} finally {
  await browser.close();
  await jarvis.remove();
}
