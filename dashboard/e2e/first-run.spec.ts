import { expect } from "@playwright/test";
import { expectAccessible, hearing, visit } from "./harness/dashboard";
import { serveEverything } from "./harness/everything";
import { USER } from "./harness/speech";
import { test } from "./harness/test";

test("the first run mends a download, checks the microphone, wakes Jarvis and connects a tool", async ({
  page,
  start,
  studio,
}) => {
  const greeting = await studio.record(USER, "Jarvis, what is the capital of France?");
  const jarvis = await start({ hears: true, settings: { speech: { voice: "no such voice" } } });
  const step = (name: string) => page.getByRole("listitem", { name });
  const link = await jarvis.link();
  await page.goto(link);
  await expect(page.getByRole("heading", { name: "Welcome to Jarvis" })).toBeVisible();
  await expect(page.getByText("Recording other people may need their consent")).toBeVisible();
  expect(page.url()).not.toContain("link=");

  await test.step("a model that failed", async () => {
    await expect(step("Download the models").getByRole("alert")).toContainText("no such voice");
    await expectAccessible(page);
    await visit(page, "settings");
    await page.getByRole("textbox", { name: "Voice" }).fill(USER);
    await page.keyboard.press("Enter");
    await expect(page.getByText("Saved: Voice")).toBeVisible();
    await page.getByRole("link", { name: "Show downloads" }).click();
    await page.getByRole("button", { name: "Try again" }).click();
    await expect(step("Download the models (done)")).toBeVisible();
  });

  await test.step("the microphone and the wake word", async () => {
    await expect(hearing(page)).toContainText("Passive");
    await expect(step("Check the microphone")).toContainText("Say a few words");
    await jarvis.microphone.playIntoMicrophone(greeting);
    await expect(step("Check the microphone (done)")).toBeVisible();
    await expect(step("Say “Jarvis” (done)")).toContainText("capital of France");
  });

  await test.step("a tool", async () => {
    const { server, url } = await serveEverything(jarvis.home);
    await page.getByRole("button", { name: "Another server" }).click();
    await page.getByLabel("The server's address").fill(url);
    await page.getByLabel("Name in Jarvis").fill("everything");
    await page.getByRole("button", { name: "Connect", exact: true }).click();
    await expect(page.getByText(/Connected everything, with \d+ tools/)).toBeVisible();
    await server.stop();
  });

  await page.getByRole("button", { name: "Finish setup" }).click();
  await expect(page.getByRole("heading", { name: "Live" })).toBeVisible();
  await page.goto(await jarvis.link());
  await expect(page).toHaveURL(/#\/live$/);

  await test.step("the spent link lets nobody in", async () => {
    await page.getByRole("button", { name: "Account and theme" }).click();
    await page.getByRole("button", { name: "Sign out" }).click();
    await expect(page.getByRole("heading", { name: "Sign in to Jarvis" })).toBeVisible();
    await page.goto(link);
    await expect(page.getByText("expired or was already used")).toBeVisible();
    await expectAccessible(page);
  });
});
