// The Profile and Preferences, which the Core keeps and which follow the User to any device.

import { useMutation } from "@tanstack/react-query";
import { useRef, type ReactNode } from "react";
import { api } from "../api/client";
import { readAgain, useAction, useApi, useMe } from "../api/queries";
import { inWords } from "../format";
import type { Choices, Me, Preferences, Profile, User } from "../generated/protocol";
import { Button, Loaded, toast } from "../ui";
import { avatarOf } from "./avatar";
import { Group, named, Row, SelectRow, TextRow } from "./rows";

/** The Core takes each whole, so a change starts from what it has now. */
async function update<Part extends "profile" | "preferences">(
  part: Part,
  change: (now: User[Part]) => Partial<User[Part]>,
) {
  const now = (await api.get<Me>("/api/me")).user[part];
  await api.post(`/api/me/${part}`, { ...now, ...change(now) });
  await readAgain(["account"]);
}

const useChoices = () => useApi<Choices>("/api/me/choices", []).data;

export function Account() {
  const usualZone = useChoices()?.time_zone;
  return (
    <Loaded query={useMe()}>
      {({ user: { username, profile, preferences }, member }) => (
        <Group
          title="Profile"
          description={`Signed in as ${username}. Your role in this Workspace is ${member.role}.`}
        >
          <TextRow
            label="Name"
            hint="What you are called in transcripts and summaries."
            value={profile.name}
            save={(name) => update("profile", () => ({ name }))}
          />
          <Avatar profile={profile} />
          <SelectRow
            label="Time zone"
            hint="For reminders, and for where one day ends."
            options={[
              ["", usualZone ? `The Core’s (${usualZone})` : "The Core’s"],
              ...named([
                ...new Set(["UTC", ...Intl.supportedValuesOf("timeZone"), preferences.time_zone ?? "UTC"]),
              ]),
            ]}
            value={preferences.time_zone ?? ""}
            save={(zone) => update("preferences", () => ({ time_zone: zone || null }))}
          />
        </Group>
      )}
    </Loaded>
  );
}

function Avatar({ profile }: { profile: Profile }) {
  const chooser = useRef<HTMLInputElement>(null);
  const set = useMutation({
    mutationFn: async (file: File | null) => {
      const avatar = file && (await avatarOf(file));
      await update("profile", () => ({ avatar }));
      toast(file ? "Saved your picture." : "Removed your picture.");
    },
  });
  const [initial] = profile.name;
  return (
    <Row
      label="Picture"
      hint="Cropped to a square."
      error={set.error}
      control={({ id }) => (
        <div className="row">
          {profile.avatar?.startsWith("data:image/") ? (
            <img className="settings-avatar" src={profile.avatar} alt="Your picture" />
          ) : (
            <span className="settings-avatar" aria-hidden>
              {initial?.toUpperCase()}
            </span>
          )}
          <input
            ref={chooser}
            id={id}
            type="file"
            accept="image/*"
            hidden
            onChange={({ target }) => {
              if (target.files?.[0]) set.mutate(target.files[0]);
              target.value = "";
            }}
          />
          <Button small onClick={() => chooser.current?.click()}>
            Choose a picture
          </Button>
          {profile.avatar && (
            <Button small variant="ghost" onClick={() => set.mutate(null)}>
              Remove
            </Button>
          )}
        </div>
      )}
    />
  );
}

/** With one model in the settings there is nothing to choose, unless `always` asks for the row. */
export function ModelPreferences({ always }: { always?: boolean }) {
  const choices = useChoices();
  const preferences = useMe().data?.user.preferences;
  const hasChoice = choices && choices.language_models.length > 1;
  if (!choices || !preferences || !(hasChoice || always)) return null;
  const models = named(choices.language_models);
  const withAgent = ({ agent_models }: Preferences, agent: string, model: string) => ({
    agent_models: Object.fromEntries(
      Object.entries({ ...agent_models, [agent]: model }).filter(([, name]) => name),
    ),
  });
  return (
    <>
      <SelectRow
        label="Model for your turns"
        hint="One of those that the Core’s settings name. It receives your prompts, overheard lines included."
        options={[["", "As the Core is set up"], ...models]}
        value={preferences.language_model ?? ""}
        save={(model) => update("preferences", () => ({ language_model: model || null }))}
      />
      {hasChoice && (
        <li>
          <details className="disclosure">
            <summary>A model for each Agent</summary>
            <ul className="rows">
              {choices.agents.map((agent) => (
                <SelectRow
                  key={agent}
                  label={`${inWords(agent)} Agent`}
                  options={[["", "As above"], ...models]}
                  value={preferences.agent_models[agent] ?? ""}
                  save={(model) => update("preferences", (now) => withAgent(now, agent, model))}
                />
              ))}
            </ul>
          </details>
        </li>
      )}
    </>
  );
}

/** A Preference comes before the computer's setting, which would otherwise seem to do nothing. */
export function Overridden({ name, children }: { name: "voice" | "speech_model"; children: ReactNode }) {
  const preferred = useMe().data?.user.preferences[name];
  const clear = useAction(() => update("preferences", () => ({ [name]: null })), {
    done: "Cleared the Preference. This setting holds from the next start.",
  });
  if (!preferred) return children;
  return (
    <span className="row warn">
      Your Preference for {preferred} comes before this.
      <Button small busy={clear.isPending} onClick={() => clear.mutate()}>
        Clear it
      </Button>
    </span>
  );
}
