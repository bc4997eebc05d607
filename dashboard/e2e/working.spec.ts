import { expect } from "@playwright/test";
import { expectAccessible, PAGES, signIn, transcript, type, visit } from "./harness/dashboard";
import { liveADay } from "./harness/day";
import { test } from "./harness/test";

const BUG = "Create a ticket in project JX: the export button crashes on large invoices.";

test("an approval and a consent show exactly what will run, and nothing runs before them", async ({
  page,
  start,
}) => {
  const jarvis = await start({ settings: { tickets: { preview: true } } });
  await signIn(page, jarvis);
  const approval = page.getByRole("group", { name: "Approval needed" });

  await type(page, BUG);
  await approval.getByRole("button", { name: "Decline" }).click();
  await expect(approval).toBeHidden();
  await type(page, BUG);
  await expect(approval).toContainText("jira_create_issue");
  const summary = await approval.locator("dt:text-is('summary') + dd").innerText();
  await expectAccessible(page);
  expect(jarvis.tickets()).toEqual([]);
  await approval.getByRole("button", { name: "Approve" }).click();
  await expect(page.getByRole("group", { name: "Ticket created: JX-1" })).toBeVisible();
  expect(jarvis.tickets()).toEqual([expect.stringContaining(summary)]);

  const consent = page.getByRole("alertdialog");
  for (const [name, answer] of [
    ["refused", "Refuse"],
    ["allowed", "Allow once"],
  ] as const) {
    await type(page, `Run \`touch ${jarvis.home.path(name)}\``);
    await expect(consent).toContainText(`touch ${jarvis.home.path(name)}`);
    await expect(consent.getByRole("button", { name: answer })).toBeEnabled();
    await expectAccessible(page);
    await consent.getByRole("button", { name: answer }).click();
    await expect(consent).toBeHidden();
  }
  await expect.poll(() => jarvis.home.files()).toContain("allowed");
  expect(jarvis.home.files()).not.toContain("refused");
});

test("replies stream as harmless Markdown and can be stopped, while tokens expire unseen", async ({
  page,
  start,
}) => {
  const jarvis = await start({ settings: { gateway: { access_token_seconds: 3 } } });
  await signIn(page, jarvis);

  const markup = `<img src=x onerror="document.title='run'"> ![chart](http://localhost:9/leak) [here](javascript:alert(1))`;
  jarvis.model.willSay(`Use **jitter**. ${markup} That is all.`);
  await type(page, "Explain exponential backoff in a few words.");
  await expect(transcript(page)).toContainText("That is all.");
  await expect(transcript(page).locator(".markdown strong")).toHaveText("jitter");
  await expect(transcript(page).locator("img, a")).toHaveCount(0);

  jarvis.model.willSay("A mutex guards shared data. It is ", new Promise(() => undefined));
  await type(page, "Explain what a mutex is.");
  await expect(transcript(page)).toContainText("A mutex guards shared data.");
  await page.getByRole("region", { name: "Under way" }).getByRole("button", { name: "Stop" }).click();
  await expect(page.getByRole("region", { name: "Under way" })).toBeHidden();

  const refreshed = page.waitForResponse(
    (response) => response.url().endsWith("/api/refresh") && response.ok(),
  );
  await page.waitForTimeout(3500);
  await visit(page, "session");
  await refreshed;
  await expect(page.getByRole("log", { name: "Messages" })).toContainText("what a mutex is");
});

test("a day's work can be read on every page, and forgotten", async ({ page, start }) => {
  const jarvis = await start();
  await liveADay(jarvis);
  await signIn(page, jarvis);

  for (const name of PAGES) {
    await test.step(name, async () => {
      await page.setViewportSize({ width: 360, height: 740 });
      await visit(page, name);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(360);
      await page.setViewportSize({ width: 1280, height: 800 });
      await expectAccessible(page);
    });
  }

  await test.step("a search of Sessions leads to a turn", async () => {
    await visit(page, "sessions");
    await page.getByRole("searchbox").fill("large invoices");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Create a ticket" }).click();
    await page.locator(".marked").getByRole("button", { name: "What happened" }).click();
    await expect(page.getByRole("region", { name: "Called", exact: true })).toContainText(
      "jira_create_issue",
    );
    await expect(page.getByRole("list", { name: "Time by kind of work" })).toContainText("Tools");
    await expectAccessible(page);
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Pause" }).click();
    await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  });

  await test.step("forgetting reaches the disk", async () => {
    await jarvis.remember([{ speaker: "Lena", text: "The vault's passphrase is zebrafinch." }]);
    expect(jarvis.home.filesHolding("zebrafinch")).not.toEqual([]);
    await visit(page, "memory");
    await page.getByRole("searchbox").fill("What is the passphrase of the vault?");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("heading", { name: "Best matches" })).toBeVisible();
    await page
      .getByRole("listitem")
      .filter({ hasText: "zebrafinch" })
      .getByRole("button", { name: "Forget" })
      .click();
    await page.getByRole("dialog").getByRole("button", { name: "Forget" }).click();
    await expect(page.getByText("Forgot 1 Memory")).toBeVisible();
    await expect(page.getByText("zebrafinch")).toHaveCount(0);
    await expect.poll(() => jarvis.home.filesHolding("zebrafinch")).toEqual([]);
  });

  await test.step("an item of Today is one click from a ticket", async () => {
    await jarvis.remember([{ speaker: "Lena", text: "I'll renew the staging certificate this afternoon." }]);
    await visit(page, "today");
    const item = page
      .getByRole("region", { name: "Commitments" })
      .getByRole("listitem")
      .filter({ hasText: "certificate" });
    await item.getByRole("button", { name: "Create ticket" }).click();
    await expect(page.getByRole("group", { name: "Ticket created: JX-2" })).toContainText("certificate");
  });
});
