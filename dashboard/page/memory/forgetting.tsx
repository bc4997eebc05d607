import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { count, MINUTE } from "../format";
import type { Forgotten, Memory, Period } from "../generated/protocol";
import { ConfirmDialog, SelectField, TextField, toast } from "../ui";
import { Quotes } from "./Quotes";

const FOR_GOOD =
  "Any fact, reply or Tool Call record that was drawn from it goes too. This cannot be undone.";

function reportOf({ chosen, derived, wiped }: Forgotten, one: string, many: string): string {
  if (chosen + derived === 0) return "There was nothing to forget.";
  const also =
    derived > 0 ? `, and ${count(derived, "thing")} drawn from ${chosen === 1 ? "it" : "them"}` : "";
  const later = wiped ? "" : " Jarvis shows none of it, and is still wiping it from the disk.";
  return `Forgot ${count(chosen, one, many)}${also}.${later}`;
}

function useForget(one: string, many: string) {
  return useAction(
    async (what: { ids: string[] } | { period: Period }) =>
      toast(reportOf(await api.post<Forgotten>("/api/memories/forget", what), one, many)),
    { topics: ["memories", "forgotten"] },
  );
}

export function ForgetMemory({ memory, onClose }: { memory: Memory; onClose: () => void }) {
  const forget = useForget("Memory", "Memories");
  return (
    <ConfirmDialog
      title="Forget this?"
      confirm="Forget"
      danger
      busy={forget.isPending}
      onConfirm={() => forget.mutate({ ids: [memory.id] }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <Quotes memories={[memory]} />
      <p>{FOR_GOOD}</p>
    </ConfirmDialog>
  );
}

const LENGTHS = [
  { minutes: 10, label: "The last 10 minutes" },
  { minutes: 60, label: "The last hour" },
  { minutes: 24 * 60, label: "The last 24 hours" },
];

export function ForgetPeriod({ onClose }: { onClose: () => void }) {
  const forget = useForget("item", "items");
  const [minutes, setMinutes] = useState(10);
  const [times, setTimes] = useState({ since: "", until: "" });
  const [error, setError] = useState<string>();
  const confirm = () => {
    const [since, until] = minutes
      ? [Date.now() - minutes * MINUTE, Date.now()]
      : [Date.parse(times.since), Date.parse(times.until)];
    if (!(since < until)) return setError("Give both times, with this one the later.");
    const period = { since: new Date(since).toISOString(), until: new Date(until).toISOString() };
    forget.mutate({ period }, { onSuccess: onClose });
  };
  const field = (name: keyof typeof times) => ({
    type: "datetime-local",
    value: times[name],
    onChange: ({ target }: { target: HTMLInputElement }) => {
      setTimes({ ...times, [name]: target.value });
      setError(undefined);
    },
  });
  return (
    <ConfirmDialog
      title="Forget a period"
      confirm="Forget"
      danger
      busy={forget.isPending}
      onConfirm={confirm}
      onClose={onClose}
    >
      <SelectField label="Period" value={minutes} onChange={({ target }) => setMinutes(Number(target.value))}>
        {LENGTHS.map(({ minutes, label }) => (
          <option key={minutes} value={minutes}>
            {label}
          </option>
        ))}
        <option value={0}>Between two times</option>
      </SelectField>
      {minutes === 0 && (
        <>
          <TextField label="From" {...field("since")} />
          <TextField label="Until" error={error} {...field("until")} />
        </>
      )}
      <p>All that was said then is erased, from every Session of yours. {FOR_GOOD}</p>
    </ConfirmDialog>
  );
}
