import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { toast, toastError } from "./toasts";

async function copy(text: string) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    toastError("this browser will not let the page copy; select the text and copy it yourself");
  }
}

/** A code or a command to take elsewhere, with a note below it. */
export function Copyable({ text, children }: { text: string; children: ReactNode }) {
  return (
    <>
      <pre className="copyable verbatim">{text}</pre>
      <div className="spread">
        <p className="small muted grow">{children}</p>
        <Button small icon={Copy} onClick={() => void copy(text)}>
          Copy
        </Button>
      </div>
    </>
  );
}
