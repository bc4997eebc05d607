import { expect } from "@playwright/test";
import { flip, transcript, type } from "./harness/dashboard";
import { test } from "./harness/test";

test("a paired Bridge's page outlives a crash of the Core, with no gap or repeat", async ({
  page,
  start,
}) => {
  const jarvis = await start({ apart: true });
  await page.goto(`${await jarvis.link()}&to=live`);
  await page.getByLabel("Username").fill("owner");
  await page.getByLabel("Password").fill(jarvis.password);
  await page.keyboard.press("Enter");
  const said = [
    "What is the capital of France?",
    "It is Paris.",
    "What is the capital of Spain?",
    "It is Madrid.",
  ] as const;
  jarvis.model.willSay(said[1]);
  jarvis.model.willSay(said[3]);
  await type(page, said[0]);
  await expect.poll(async () => (await jarvis.messages()).map(({ text }) => text)).toContain(said[1]);

  await jarvis.killCore();
  await expect(page.getByText("Reconnecting…")).toBeVisible();
  await type(page, said[2]);
  await expect(transcript(page)).toContainText("Will be sent when Jarvis is back");
  await flip(page, "Off the record", true);

  await jarvis.startCore();
  await expect(transcript(page).locator(".message-text, .markdown")).toHaveText([...said]);
  await expect(page.getByText("Reconnecting…")).toBeHidden();
  await expect.poll(async () => (await jarvis.messages()).map(({ text }) => text)).toEqual(said);
});
