import { Check, CircleAlert, X } from "lucide-react";
import { useEffect, useId } from "react";
import { Store, useStore } from "../store";
import { IconButton } from "./Button";
import { dismiss, toasts } from "./toasts";

/** A dialog covers the page and has a list of its own. Only the topmost list shows anything. */
const lists = new Store<string[]>([]);

export function ToastList() {
  const id = useId();
  useEffect(() => {
    lists.set([...lists.get(), id]);
    return () => lists.set(lists.get().filter((other) => other !== id));
  }, [id]);
  const isTopmost = useStore(lists).at(-1) === id;
  const shown = useStore(toasts);
  return (
    <div className="toasts" aria-live="polite">
      {isTopmost &&
        shown.map(({ id, text, isError }) => (
          <div key={id} className="toast" role={isError ? "alert" : undefined}>
            {isError ? <CircleAlert className="bad" aria-hidden /> : <Check className="good" aria-hidden />}
            <p>{text}</p>
            <IconButton small icon={X} label="Dismiss" onClick={() => dismiss(id)} />
          </div>
        ))}
    </div>
  );
}
