// The system's Chromium, and what every page in it is held to.

import { join } from "node:path";

import type { BrowserContext, LaunchOptions } from "@playwright/test";

import { onPath } from "./program";

export function launchOptions(): LaunchOptions {
  const executablePath = process.env.JARVIS_CHROMIUM ?? onPath("chromium") ?? onPath("google-chrome");
  if (!executablePath) throw new Error("put chromium on PATH, or name it in JARVIS_CHROMIUM");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}

/** If JARVIS_PAGES names a folder of built files, serves those under the program's own headers. */
export async function serveOwnBuild(context: BrowserContext) {
  const folder = process.env.JARVIS_PAGES;
  if (!folder) return;
  // Chromium does not count a page that it was handed as one of this computer's.
  await context.grantPermissions(["local-network-access"]);
  await context.route(
    ({ pathname }) => pathname === "/" || pathname.startsWith("/assets/"),
    async (route) => {
      const { origin, pathname } = new URL(route.request().url());
      const policy = (await fetch(origin)).headers.get("content-security-policy") ?? "";
      const path = join(folder, pathname === "/" ? "index.html" : pathname);
      await route.fulfill({ path, headers: { "content-security-policy": policy } });
    },
  );
}

/** A list that grows by each breach of the content security policy, uncaught error, and request to another origin. */
export async function watchForFaults(context: BrowserContext): Promise<string[]> {
  const faults: string[] = [];
  await context.exposeFunction("reportViolation", (what: string) => faults.push(`policy violation: ${what}`));
  await context.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportViolation(event.violatedDirective + " " + event.blockedURI))`);
  context.on("weberror", (error) => faults.push(`uncaught: ${error.error().stack}`));
  context.on("request", (request) => {
    if (request.isNavigationRequest() && !request.frame().parentFrame()) return;
    const { origin } = new URL(request.url());
    if (origin !== new URL(request.frame().url()).origin) faults.push(`request to ${request.url()}`);
  });
  return faults;
}
