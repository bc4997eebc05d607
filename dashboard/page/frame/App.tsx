import { useEffect, useLayoutEffect } from "react";
import { account } from "../api/account";
import { coreLink, followChanges } from "../api/changes";
import { followBridge, useBridge } from "../bridge/store";
import { CommandBox } from "../command/CommandBox";
import { go, useRoute } from "../route";
import { useStore } from "../store";
import { Loading } from "../ui";
import { Frame } from "./Frame";
import { Join } from "./Join";
import { CurrentPage } from "./pages";
import { SignIn } from "./SignIn";

export function App() {
  const { key } = useStore(account);
  const { page } = useRoute();
  const isCommandBox = page === "command";
  // Before any other effect, so that no page mistakes a Bridge that is being dialled for none.
  useLayoutEffect(() => (key ? followBridge(key, { quiet: isCommandBox }) : undefined), [key, isCommandBox]);
  if (page === "join") return <Join />;
  return isCommandBox ? <CommandBox /> : <Dashboard />;
}

function Dashboard() {
  const { login, key } = useStore(account);
  const isSignedOut = login === "signed_out";
  useEffect(() => (isSignedOut ? undefined : followChanges()), [isSignedOut]);

  const isConnecting = useStore(coreLink) === "connecting";
  const { link, setup } = useBridge();
  const isAtDoor = useRoute().page === "";
  const isWaitingForBridge = key !== null && (link === "absent" || (link !== "lost" && !setup));
  const home = setup?.is_first_run ? "/welcome" : "/live";
  useEffect(() => {
    if (isAtDoor && !isWaitingForBridge) go(home, { replace: true });
  }, [isAtDoor, isWaitingForBridge, home]);

  if (!key && isSignedOut) {
    return (
      <main>
        <SignIn />
      </main>
    );
  }
  if (isAtDoor || (key ? link === "absent" : login === "unknown" && isConnecting)) return <Loading />;
  // The switches need no Core, so a Bridge shows them before its User has signed in to one.
  return <Frame>{isSignedOut ? <SignIn /> : <CurrentPage />}</Frame>;
}
