// One setting to a row. A choice is saved as it is made, and text with Enter or its own button.

import { useMutation } from "@tanstack/react-query";
import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { Badge, Button, Card, Section, Switch, toast } from "../ui";
import { sentenceOf } from "../ui/toasts";

export function Group({ title, description, children }: ComponentProps<typeof Section>) {
  return (
    <Section title={title} description={description}>
      <Card>
        <ul className="rows">{children}</ul>
      </Card>
    </Section>
  );
}

interface About {
  label: string;
  hint?: ReactNode;
  /** It was changed, and holds from the next start. */
  awaitsRestart?: boolean;
}

interface Setting<Value> extends About {
  value: Value;
  /** Gives `false` if the user thought better of it. */
  save: (value: Value) => Promise<unknown>;
}

function useSave<Value>({ label, save }: Setting<Value>) {
  return useMutation({
    mutationFn: (value: Value) => save(value),
    onSuccess: (outcome) => void (outcome !== false && toast(`Saved: ${label}.`)),
    // Each write holds all of the settings, so they take turns.
    scope: { id: "settings" },
  });
}

type Wiring = Pick<ComponentProps<"input">, "id" | "aria-describedby" | "aria-invalid">;

function Problem({ id, error }: { id?: string; error: Error | null }) {
  return (
    error && (
      <p id={id} className="small bad setting-problem" role="alert">
        {sentenceOf(error)}
      </p>
    )
  );
}

export function Row(props: About & { error: Error | null; control: (wiring: Wiring) => ReactNode }) {
  const { label, hint, awaitsRestart, error, control } = props;
  const id = useId();
  return (
    <li className="setting">
      <div>
        <div className="row">
          <label htmlFor={id}>{label}</label>
          {awaitsRestart && <Badge tone="warn">After a restart</Badge>}
        </div>
        <p id={`${id}-hint`} className="small muted">
          {hint}
        </p>
      </div>
      {control({
        id,
        "aria-describedby": `${id}-${error ? "problem" : "hint"}`,
        "aria-invalid": Boolean(error),
      })}
      <Problem id={`${id}-problem`} error={error} />
    </li>
  );
}

export function TextRow({ placeholder, ...setting }: Setting<string> & { placeholder?: string }) {
  const [draft, setDraft] = useState<string>();
  const saving = useSave(setting);
  const text = draft ?? setting.value;
  const isChanged = text.trim() !== setting.value;
  const edit = (text?: string) => {
    setDraft(text);
    saving.reset();
  };
  const control = (wiring: Wiring) => (
    <form
      className="field"
      onSubmit={(event) => {
        event.preventDefault();
        if (isChanged) saving.mutate(text.trim(), { onSuccess: () => setDraft(undefined) });
      }}
    >
      <input
        {...wiring}
        placeholder={placeholder}
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => edit(target.value)}
        onKeyDown={({ key }) => key === "Escape" && edit()}
      />
      {isChanged && (
        <Button type="submit" variant="primary" busy={saving.isPending}>
          Save <span className="sr-only">{setting.label}</span>
        </Button>
      )}
    </form>
  );
  return <Row {...setting} error={saving.error} control={control} />;
}

export type Option = [value: string, label: string];

export const named = (names: string[]) => names.map((name): Option => [name, name]);

export function SelectRow({ options, ...setting }: Setting<string> & { options: Option[] }) {
  const saving = useSave(setting);
  const isOffered = options.some(([value]) => value === setting.value);
  const control = (wiring: Wiring) => (
    <div className="field">
      <select
        {...wiring}
        value={saving.isPending ? saving.variables : setting.value}
        onChange={({ target }) => saving.mutate(target.value)}
      >
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
        {!isOffered && <option value={setting.value}>{setting.value} (not found)</option>}
      </select>
    </div>
  );
  return <Row {...setting} error={saving.error} control={control} />;
}

export function SwitchRow(setting: Setting<boolean>) {
  const saving = useSave(setting);
  return (
    <li>
      <Switch label={setting.label} hint={setting.hint} checked={setting.value} onChange={saving.mutate} />
      <Problem error={saving.error} />
    </li>
  );
}
