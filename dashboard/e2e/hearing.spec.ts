import { expect } from "@playwright/test";
import { expectAccessible, flip, hearing, signIn, transcript, type, visit } from "./harness/dashboard";
import { USUAL_REPLY } from "./harness/model";
import { COLLEAGUE, USER } from "./harness/speech";
import { test } from "./harness/test";

const BUG =
  "I found a bug in the checkout page, and when the cart has more than ten items, the pay button stops working in Safari.";

test("scene 1: an overheard bug and an instruction end in a ticket's card", async ({
  page,
  start,
  studio,
}) => {
  const talk = await studio.record(COLLEAGUE, BUG);
  const instruction = await studio.record(USER, "Jarvis, create a Jira ticket for the bug he described.");
  const jarvis = await start({ hears: true });
  await signIn(page, jarvis);
  await expect(hearing(page)).toContainText("Passive");

  await Promise.all([
    jarvis.microphone.playIntoMicrophone(talk),
    page.locator(".meter .lit").first().waitFor(),
    transcript(page).locator(".unfinished").waitFor(),
  ]);
  await expect(transcript(page).locator(".message", { hasText: "Safari" })).toContainText("Overheard");
  await jarvis.microphone.playIntoMicrophone(instruction);

  await expect(page.getByRole("group", { name: "Ticket created: JX-1" })).toBeVisible();
  await expect(transcript(page).locator(".message", { hasText: "he described" }).first()).toContainText(
    "Instruction",
  );
  await expect(transcript(page)).toContainText("Done.");
  expect(jarvis.tickets()).toEqual([expect.stringContaining("button stops working")]);
  await expectAccessible(page);
});

test("each privacy switch is enforced on the Bridge", async ({ page, start, studio }) => {
  const secret = await studio.record(COLLEAGUE, "The elephant project will be cancelled on Monday.");
  const question = await studio.record(USER, "Jarvis, what is the capital of France?");
  const jarvis = await start({
    hears: true,
    hasScreen: true,
    settings: { "desktop.consent": { screenshot: "always" } },
  });
  const { microphone, home } = jarvis;
  await signIn(page, jarvis);
  await expect(hearing(page)).toContainText("Passive");
  expect(await microphone.captureStreams()).toBe(1);

  await test.step("mute closes the microphone, and outlasts a restart", async () => {
    await flip(page, "Mute", true);
    await expect(hearing(page)).toContainText("Muted");
    expect(await microphone.captureStreams()).toBe(0);
    await jarvis.stop();
    await expect(hearing(page)).toContainText("Not connected");
    await jarvis.launch();
    await expect(hearing(page)).toContainText("Muted");
    await microphone.playIntoMicrophone(secret);
    expect(await microphone.captureStreams()).toBe(0);
  });

  await test.step("off the record keeps nothing overheard, and still takes an instruction", async () => {
    await flip(page, "Off the record", true);
    await flip(page, "Mute", false);
    await expect(hearing(page)).toContainText("Off the record");
    await microphone.playIntoMicrophone(secret);
    await page.waitForTimeout(1500);
    await microphone.playIntoMicrophone(question);
    await expect(transcript(page)).toContainText(USUAL_REPLY);
    expect(home.filesHolding("elephant")).toEqual([]);
    await flip(page, "Off the record", false);
    await expect(hearing(page)).toContainText("Passive");
    // Words that come just after the reply are a follow-up, so they are said again once that time is over.
    await expect(async () => {
      await microphone.playIntoMicrophone(secret);
      const overheard = transcript(page).locator(".message", { hasText: "Overheard" }).first();
      await expect(overheard).toContainText("elephant", { timeout: 25_000 });
    }).toPass({ timeout: 90_000 });
    expect(home.filesHolding("elephant")).not.toEqual([]);
  });

  await test.step("screen off takes no screenshot", async () => {
    const pictures = () => home.files().filter((name) => name.endsWith(".png"));
    await flip(page, "Screen off", true);
    await type(page, "Take a screenshot");
    await expect(transcript(page)).toContainText("switch it on in the dashboard");
    expect(pictures()).toEqual([]);
    await flip(page, "Screen off", false);
    await type(page, "Take a screenshot");
    await expect.poll(pictures).toHaveLength(1);
  });

  await test.step("a Connection's microphone switch takes effect at once", async () => {
    await visit(page, "tools");
    await flip(page, "Microphone", false);
    await expect.poll(() => microphone.captureStreams()).toBe(0);
    await flip(page, "Microphone", true);
    await expect.poll(() => microphone.captureStreams()).toBe(1);
  });

  await visit(page, "today");
  await expect(page.getByRole("region", { name: "Not heard" })).toContainText("Off the record");
});
