// What a user does on the page, whatever the test.

import AxeBuilder from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

import type { Jarvis } from "./jarvis";

/** `session` stands for the newest Session's own page. */
export const PAGES = [
  "live",
  "today",
  "sessions",
  "session",
  "memory",
  "tools",
  "team",
  "cluster",
  "settings",
  "welcome",
];

export async function signIn(page: Page, jarvis: Jarvis) {
  await page.goto(await jarvis.link());
  await page.getByRole("button", { name: /skip/i }).click();
  await settled(page);
}

export async function visit(page: Page, name: string) {
  const { origin } = new URL(page.url());
  await page.goto(`${origin}/#/${name === "session" ? "sessions" : name}`);
  if (name === "session") await page.locator('main a[href^="#/sessions/"]').first().click();
  await settled(page);
}

export async function type(page: Page, text: string) {
  await page.getByRole("textbox", { name: "Message Jarvis" }).fill(text);
  // Until the page knows its Session, Enter leaves the text in the box.
  await expect(page.getByRole("button", { name: "Send", exact: true })).toBeEnabled();
  await page.keyboard.press("Enter");
}

export const transcript = (page: Page) => page.getByRole("log", { name: "Transcript" });
export const hearing = (page: Page) => page.getByRole("status", { name: "Hearing" });

export async function flip(page: Page, name: string, on: boolean) {
  await page.getByRole("switch", { name, exact: true, checked: !on }).click();
  await page.getByRole("switch", { name, exact: true, checked: on }).waitFor();
}

/** In both themes. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page }).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const found = serious.map(
      ({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html.slice(0, 200)).join(" ")}`,
    );
    expect.soft(found, `${page.url()}, ${colorScheme}`).toEqual([]);
  }
}

async function settled(page: Page) {
  await page.getByRole("heading", { level: 1 }).waitFor({ state: "attached" });
  await expect(page.locator(".loading")).toHaveCount(0, { timeout: 120_000 });
}
