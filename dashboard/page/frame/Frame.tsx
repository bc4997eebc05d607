import { useEffect, useRef, type ReactNode } from "react";
import { alerts, useBridge } from "../bridge/store";
import { useOpenTurns } from "../live/QuestionCard";
import { useRoute } from "../route";
import { toast } from "../ui";
import { classes } from "../ui/classes";
import { ToastList } from "../ui/ToastList";
import { Banners } from "./Banners";
import { ConsentDialog } from "./ConsentDialog";
import logo from "./logo.svg";
import { PAGES } from "./pages";
import { TopBar } from "./TopBar";
import "./frame.css";

export function Frame({ children }: { children: ReactNode }) {
  const { page, id } = useRoute();
  const { consent, state } = useBridge();
  const main = useRef<HTMLElement>(null);
  const questions = useOpenTurns().data?.filter(({ question }) => question).length ?? 0;

  // As after following a link to another document, reading goes on from the new page.
  const shown = useRef(`${page}/${id}`);
  useEffect(() => {
    if (shown.current === `${page}/${id}`) return;
    shown.current = `${page}/${id}`;
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
    scrollTo({ top: 0 });
  }, [page, id]);

  // Live shows a reply itself.
  useEffect(() => {
    if (page === "live") return;
    return alerts.subscribe(() => {
      const alert = alerts.get();
      if (alert) toast(`${alert.title}: ${alert.text}`);
    });
  }, [page]);

  return (
    <div className={classes("frame", page === "live" && "fills-window")}>
      <nav className="side" aria-label="Pages">
        <button className="button secondary bypass" onClick={() => main.current?.focus()}>
          Go to the content
        </button>
        <p className="brand">
          <img src={logo} alt="" /> Jarvis
        </p>
        {PAGES.map(({ name, label, icon: Icon }) => (
          <a key={name} href={`#/${name}`} aria-current={name === page ? "page" : undefined}>
            <Icon aria-hidden />
            {label}
            {name === "today" && questions > 0 && (
              <span className="tally">
                {questions}
                <span className="sr-only"> waiting for you</span>
              </span>
            )}
          </a>
        ))}
        {state?.device && <p className="device clipped">On {state.device}</p>}
      </nav>
      <header className="top">
        <TopBar />
        <Banners />
      </header>
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
      {consent && <ConsentDialog key={consent.question} consent={consent} />}
      <ToastList />
    </div>
  );
}
