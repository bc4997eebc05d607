import { useEffect, useState } from "react";

/** The time, for text such as "expires in 5 minutes". Nothing is fetched when it ticks. */
export function useNow(everyMs = 15_000): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

/** True once `condition` has held for `ms` without a break. */
export function useHeldFor(condition: boolean, ms: number): boolean {
  const [hasHeld, setHasHeld] = useState(false);
  useEffect(() => {
    if (!condition) return;
    const timer = setTimeout(() => setHasHeld(true), ms);
    return () => {
      clearTimeout(timer);
      setHasHeld(false);
    };
  }, [condition, ms]);
  return condition && hasHeld;
}

/** A button that appears unasked waits this long, so that a click meant for something else approves nothing. */
export const useArmed = () => useHeldFor(true, 600);

export function useEverTrue(condition: boolean): boolean {
  const [wasTrue, setWasTrue] = useState(condition);
  if (condition && !wasTrue) setWasTrue(true);
  return wasTrue;
}
