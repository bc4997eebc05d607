// A working day, put in through the real commands, so that every page has something to show.

import type { Jarvis } from "./jarvis";

const STANDUP = [
  [
    "Priya",
    "Morning. The payment retries went out last night, and the error rate is back under one percent.",
  ],
  ["Marcus", "Good. We decided to keep the retry limit at five, with a backoff of two seconds."],
  ["Priya", "I'll write the runbook for the retry queue by Thursday."],
  ["Marcus", "I found a bug in the checkout page."],
  ["Marcus", "When the cart has more than ten items, the pay button stops working."],
  ["Ada", "Does it happen everywhere?"],
  ["Marcus", "It only happens in Safari, and the console shows a timeout error."],
  ["Ada", "I'll send the customer an update before lunch."],
] as const;

const PLANNING = [
  ["Lena", "The next release has two themes, which are the invoice export and single sign-on."],
  ["Ada", "We agreed to ship the invoice export first, because three customers are waiting for it."],
  ["Lena", "I will ask legal about the audit log tomorrow."],
  ["Ada", "I'll review the migration plan this afternoon."],
] as const;

export const ADVICE = `Use **exponential backoff** with jitter, so that clients do not retry in step:

1. Start at two seconds, and double each time.
2. Stop after five tries.

\`\`\`ts
const wait = Math.random() * 2_000 * 2 ** attempt;
\`\`\``;

/** Two meetings in Memory, and a CHAT Session with a reply in Markdown, a recall and a ticket. */
export async function liveADay(jarvis: Jarvis) {
  await jarvis.home.run("user", "profile", "--name", "Ada");
  await jarvis.remember([...spoken(PLANNING, 50), ...spoken(STANDUP, 12)]);
  jarvis.model.willSay(ADVICE);
  await jarvis.home.run("ask", "Explain exponential backoff in a few words.");
  jarvis.model.willSay("Marcus said that the retry limit stays at five, with a backoff of two seconds.");
  await jarvis.home.run("ask", "What did we decide about the retry limit?");
  await jarvis.home.run("ask", "Create a ticket in project JX: the export button crashes on large invoices.");
}

function spoken(lines: readonly (readonly [string, string])[], minutesAgo: number) {
  const start = Date.now() - minutesAgo * 60_000;
  return lines.map(([speaker, text], place) => ({ speaker, text, time: new Date(start + place * 20_000) }));
}
