import { ArrowLeft, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import { useEffect, useId, type ComponentProps, type ReactNode } from "react";
import { classes } from "./classes";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

interface Titled {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Jarvis`;
  }, [title]);
}

export function Page({
  title,
  description,
  actions,
  back,
  children,
}: Titled & { back?: { href: string; label: string } }) {
  useTitle(title);
  return (
    <div className="page">
      <header className="heading">
        <div>
          {back && (
            <a className="back" href={back.href}>
              <ArrowLeft aria-hidden /> {back.label}
            </a>
          )}
          <h1>{title}</h1>
          {description && <div className="muted">{description}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, description, actions, children }: Titled) {
  const heading = useId();
  return (
    <section className="section" aria-labelledby={heading}>
      <div className="heading">
        <div>
          <h2 id={heading}>{title}</h2>
          {description && <div className="muted small">{description}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Card({ className, ...rest }: ComponentProps<"div">) {
  return <div {...rest} className={classes("card", className)} />;
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

interface CalloutProps {
  tone?: Tone;
  icon?: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}

export function Callout({ tone = "neutral", icon, action, children }: CalloutProps) {
  const Icon = icon ?? (tone === "warn" || tone === "bad" ? TriangleAlert : Info);
  return (
    <div className={`callout tone-${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="callout-text">{children}</div>
      {action && <div className="row">{action}</div>}
    </div>
  );
}

/** `value` is from 0 to 1. */
export function Progress({ label, value }: { label: string; value: number }) {
  const percent = Math.round(100 * Math.min(1, Math.max(0, value)));
  return (
    <div className="progress" role="progressbar" aria-label={label} aria-valuenow={percent}>
      <div style={{ width: `${percent}%` }} />
    </div>
  );
}
