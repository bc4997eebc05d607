import { expect, type Page } from "@playwright/test";
import { serveOwnBuild } from "./harness/browser";
import { expectAccessible, signIn, transcript, type, visit } from "./harness/dashboard";
import { test } from "./harness/test";

test("a colleague is invited to a new Workspace, joins, makes a token, shares a Session and is removed", async ({
  page,
  browser,
  start,
}) => {
  const jarvis = await start();
  const press = (on: Page, name: string) => on.getByRole("button", { name, exact: true }).last().click();
  await signIn(page, jarvis);
  await visit(page, "team");
  await press(page, "New Workspace");
  await page.getByLabel("Name").fill("Payments");
  await press(page, "Save");
  await press(page, "Switch to Payments");
  await page.getByRole("button", { name: "Switch to owner" }).waitFor();
  await press(page, "Invite");
  await expectAccessible(page);
  await press(page, "Make a link");
  const link = await page.locator(".copyable").innerText();
  await press(page, "Close");

  const context = await browser.newContext();
  await serveOwnBuild(context);
  const hers = await context.newPage();
  await hers.goto(link);
  await hers.getByLabel("Username").fill("owner");
  await hers.getByLabel("Password").fill("correct horse");
  await press(hers, "Join");
  await expect(hers.getByRole("alert")).toContainText("username is taken");
  await expectAccessible(hers);
  await hers.getByLabel("Username").fill("grace");
  await press(hers, "Join");
  await expect(hers.getByRole("heading", { name: "grace (you)" })).toBeVisible();
  await expect(hers.getByRole("button", { name: "Invite" })).toBeHidden();

  await page.getByLabel("Role of grace").selectOption("admin");
  await expect(hers.getByRole("button", { name: "Invite" })).toBeVisible();
  await press(hers, "New token");
  await hers.getByLabel("What it is for").fill("Reports");
  await press(hers, "Make it");
  const headers = { Authorization: `Bearer ${await hers.locator(".copyable").innerText()}` };
  const tokenStatus = async () => (await fetch(new URL("/api/me", link), { headers })).status;
  await press(hers, "Close");
  await press(hers, "Change your password");
  await hers.getByLabel("Current password").fill("correct horse");
  await hers.getByLabel("New password").fill("battery staple");
  await hers.getByLabel("The new one again").fill("battery staple");
  await Promise.all([hers.waitForEvent("load"), press(hers, "Change it")]);
  await expect(hers.getByRole("heading", { name: "Reports" })).toBeVisible();
  expect(await tokenStatus()).toBe(200);

  await press(hers, "Link an account");
  await press(hers, "Make a code");
  await expect(hers.locator(".copyable")).toContainText(/\/link [0-9a-f]{16}/);
  await press(hers, "Close");

  // The Bridge's Session is in the first Workspace, so Live is a chat here.
  await visit(page, "live");
  jarvis.model.willSay("It is Paris.");
  await type(page, "What is the capital of France?");
  await expect(transcript(page)).toContainText("It is Paris.");
  await page.getByRole("link", { name: "Chat Session" }).click();
  await press(page, "Share");
  await page.getByRole("switch", { name: "grace" }).click();
  await expect(page.getByRole("switch", { name: "grace" })).toBeChecked();
  await expectAccessible(page);
  await press(page, "Close");
  await hers.goto(page.url());
  await expect(hers.getByRole("button", { name: "Shared" })).toBeVisible();
  await expect(hers.getByRole("main")).not.toContainText("France");
  await expect(hers.getByRole("button", { name: "Pause" })).toBeHidden();

  await visit(page, "team");
  await press(page, "Remove grace");
  await press(page, "Remove");
  await expect(hers.getByRole("heading", { name: "Sign in to Jarvis" })).toBeVisible();
  expect(await tokenStatus()).toBe(401);
  await context.close();
});
