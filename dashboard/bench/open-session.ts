// Times the opening of Sessions in Chromium, for `scripts/bench dashboard`, and prints the samples as JSON.

import { chromium, type Browser, type Page } from "@playwright/test";
import { launchOptions } from "../e2e/harness/browser";

interface Plan {
  username: string;
  password: string;
  repeats: number;
  sessions: Target[];
}

interface Target {
  origin: string;
  id: string;
  /** The text of its last Message. */
  newest: string;
}

declare global {
  interface Window {
    /** By the page's own clock, when the newest Message was last drawn in view. */
    newestPainted?: Promise<number>;
  }
}

/** Rounds that fill the browser's cache and the database's, and are not counted. */
const WARM_UP = 2;

/** Runs in the page. An IntersectionObserver reports after the frame that shows its element. */
function watchFor(text: string) {
  window.newestPainted = new Promise((resolve) => {
    const inView = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) resolve(performance.now());
    });
    new MutationObserver((_, changes) => {
      const last = document.querySelector(".history-line:last-child");
      if (!last?.textContent.includes(text)) return;
      changes.disconnect();
      inView.observe(last);
    }).observe(document, { childList: true, subtree: true });
    setTimeout(resolve, 30_000, NaN);
  });
}

async function painted(page: Page): Promise<number> {
  const time = await page.evaluate(() => window.newestPainted);
  if (!time) throw new Error(`the newest Message never came into view at ${page.url()}`);
  return time;
}

async function signIn(browser: Browser, plan: Plan, target: Target): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  await page.addInitScript(watchFor, target.newest);
  await page.goto(`${target.origin}/#/memory`);
  await page.getByLabel("Username").fill(plan.username);
  await page.getByLabel("Password").fill(plan.password);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Memory", level: 1 }).waitFor();
  return page;
}

/** A page's clock starts with its navigation. */
async function timeOpening(page: Page, target: Target): Promise<number> {
  await page.goto(`${target.origin}/#/sessions/${target.id}`, { waitUntil: "commit" });
  return painted(page);
}

async function timeFollowing(page: Page, target: Target): Promise<number> {
  await page.goto(`${target.origin}/#/settings`);
  await page.getByRole("heading", { name: "Profile" }).waitFor();
  const started = await page.evaluate((id) => {
    location.hash = `#/sessions/${id}`;
    return performance.now();
  }, target.id);
  return (await painted(page)) - started;
}

/** Leaves once the page is quiet, so that the next starts afresh and has the processors to itself. */
async function leave(page: Page) {
  await page.waitForLoadState("networkidle");
  await page.goto("about:blank");
}

const plan = JSON.parse(process.argv[2] ?? "") as Plan;
const browser = await chromium.launch(launchOptions());
try {
  const runs = [];
  for (const target of plan.sessions) {
    const page = await signIn(browser, plan, target);
    await leave(page);
    runs.push({ target, page, open: [] as number[], follow: [] as number[] });
  }
  for (let round = 0; round < WARM_UP + plan.repeats; round++) {
    // They take turns at going first, so that a busy spell of the computer's falls on both.
    for (const { target, page, open, follow } of round % 2 ? [...runs].reverse() : runs) {
      open.push(await timeOpening(page, target));
      await leave(page);
      follow.push(await timeFollowing(page, target));
      await leave(page);
    }
  }
  const counted = runs.map(({ open, follow }) => ({
    open: open.slice(WARM_UP),
    follow: follow.slice(WARM_UP),
  }));
  console.log(JSON.stringify(counted));
} finally {
  await browser.close();
}
