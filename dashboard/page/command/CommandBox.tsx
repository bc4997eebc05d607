// One line to type an instruction into, for the desktop app's global key. The reply comes as a notification.

import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { askBridge, useBridge } from "../bridge/store";
import logo from "../frame/logo.svg";
import { useTitle } from "../ui/layout";
import { sentenceOf } from "../ui/toasts";
import "./command.css";

const IS_IN_APP = navigator.userAgent.includes("JarvisDesktop");

const TROUBLE = {
  absent: "Not signed in. Open the dashboard first.",
  lost: "Jarvis on this computer is not answering.",
  connecting: null,
  open: null,
};

export function CommandBox() {
  useTitle("Command");
  const [text, setText] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = () => input.current?.focus();
    addEventListener("focus", focus);
    return () => removeEventListener("focus", focus);
  }, []);

  const close = () => {
    setText("");
    // The app stops this navigation, and hides the window.
    if (IS_IN_APP) location.assign("/close-window");
  };
  const send = useMutation({
    mutationFn: () => askBridge({ action: "type", text: text.trim() }),
    onSuccess: close,
  });
  const { link } = useBridge();
  const trouble = send.error ? sentenceOf(send.error) : TROUBLE[link];
  const hint =
    send.isSuccess && !IS_IN_APP
      ? "Sent. The reply is in Live."
      : "Enter sends it, and Escape closes this box.";
  return (
    <main className="command">
      <img src={logo} alt="" />
      <h1 className="sr-only">Command</h1>
      <form
        className="grow"
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim() && !send.isPending) send.mutate();
        }}
      >
        <input
          ref={input}
          autoFocus
          autoComplete="off"
          aria-label="Instruction"
          placeholder="Tell Jarvis what to do"
          value={text}
          onChange={(event) => {
            send.reset();
            setText(event.target.value);
          }}
          onKeyDown={(event) => event.key === "Escape" && close()}
        />
        <p className={`clipped small ${trouble ? "bad" : "muted"}`} role="status">
          {trouble ?? hint}
        </p>
      </form>
    </main>
  );
}
