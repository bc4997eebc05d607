import { useRoute } from "../route";
import { SessionList } from "./SessionList";
import { SessionPage } from "./SessionPage";
import "./sessions.css";

export function SessionsPage() {
  const { id, query } = useRoute();
  if (!id) return <SessionList query={query} />;
  return <SessionPage key={id} id={id} query={query} />;
}
