// Playwright's `test`, with a Jarvis that is cleared away, and a page that may breach no policy.
import { test as plain, expect } from "@playwright/test";
import { serveOwnBuild, watchForFaults } from "./browser";
import { Jarvis, type Options } from "./jarvis";
import { Studio } from "./speech";

interface Fixtures {
  start: (options?: Options) => Promise<Jarvis>;
  studio: Studio;
}

export const test = plain.extend<Fixtures>({
  async start({ context }, provide, { expectedStatus }) {
    await serveOwnBuild(context);
    const faults = await watchForFaults(context);
    const started: Jarvis[] = [];
    await provide(async (options) => {
      const jarvis = await Jarvis.start(options);
      started.push(jarvis);
      return jarvis;
    });
    for (const jarvis of started) {
      if (plain.info().status !== expectedStatus) console.error(jarvis.home.log());
      await jarvis.remove();
    }
    expect(faults).toEqual([]);
  },
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async studio({}, provide) {
    const studio = new Studio();
    await provide(studio);
    await studio.remove();
  },
});
