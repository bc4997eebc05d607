import { useId, type ComponentProps, type ReactNode } from "react";
import { classes } from "./classes";

interface Labelled {
  label: string;
  hint?: ReactNode;
  error?: string | null;
  /** The label is then for screen readers alone. */
  hideLabel?: boolean;
}

type Wiring = Pick<ComponentProps<"input">, "id" | "aria-describedby" | "aria-invalid">;

function Field({
  label,
  hint,
  error,
  hideLabel,
  input,
}: Labelled & { input: (wiring: Wiring) => ReactNode }) {
  const id = useId();
  const note = error || hint;
  return (
    <div className="field">
      <label htmlFor={id} className={classes(hideLabel && "sr-only")}>
        {label}
      </label>
      {input({ id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": Boolean(error) })}
      {note && (
        <p
          id={`${id}-note`}
          className={classes("small", error ? "bad" : "muted")}
          role={error ? "alert" : undefined}
        >
          {note}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, error, hideLabel, ...rest }: Labelled & ComponentProps<"input">) {
  return <Field {...{ label, hint, error, hideLabel }} input={(wiring) => <input {...rest} {...wiring} />} />;
}

export function TextArea({ label, hint, error, hideLabel, ...rest }: Labelled & ComponentProps<"textarea">) {
  return (
    <Field {...{ label, hint, error, hideLabel }} input={(wiring) => <textarea {...rest} {...wiring} />} />
  );
}

export function SelectField({ label, hint, error, hideLabel, ...rest }: Labelled & ComponentProps<"select">) {
  return (
    <Field {...{ label, hint, error, hideLabel }} input={(wiring) => <select {...rest} {...wiring} />} />
  );
}

interface SwitchProps extends Omit<Labelled, "error"> {
  checked: boolean;
  onChange: (checked: boolean) => void;
  disabled?: boolean;
}

export function Switch({ label, hint, hideLabel, checked, onChange, disabled }: SwitchProps) {
  const id = useId();
  return (
    <div className="switch-row">
      <div className={classes(hideLabel && "sr-only")}>
        <label htmlFor={id}>{label}</label>
        {hint && (
          <p id={`${id}-hint`} className="small muted">
            {hint}
          </p>
        )}
      </div>
      <button
        id={id}
        type="button"
        role="switch"
        className="switch"
        aria-checked={checked}
        aria-describedby={hint ? `${id}-hint` : undefined}
        disabled={disabled}
        onClick={() => onChange(!checked)}
      />
    </div>
  );
}

interface SegmentedProps<Value> {
  label: string;
  value: Value;
  options: readonly { value: Value; label: string }[];
  onChange: (value: Value) => void;
  disabled?: boolean;
}

export function Segmented<Value extends string>({
  label,
  value,
  options,
  onChange,
  disabled,
}: SegmentedProps<Value>) {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
