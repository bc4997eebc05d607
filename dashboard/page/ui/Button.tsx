import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { classes } from "./classes";

interface Look {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  small?: boolean;
  icon?: LucideIcon;
}

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

export function Button({
  variant = "secondary",
  small,
  icon: Icon,
  busy,
  className,
  children,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      {...rest}
      className={classes("button", variant, small && "compact", className)}
      disabled={rest.disabled || busy}
      aria-busy={busy}
    >
      {busy ? <LoaderCircle className="spin" aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, className, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <Button
      variant="ghost"
      {...rest}
      className={classes("square", className)}
      aria-label={label}
      title={label}
    />
  );
}

export function LinkButton({
  variant = "secondary",
  small,
  icon: Icon,
  children,
  ...rest
}: Look & ComponentProps<"a">) {
  return (
    <a {...rest} className={classes("button", variant, small && "compact")}>
      {Icon && <Icon aria-hidden />}
      {children}
    </a>
  );
}
