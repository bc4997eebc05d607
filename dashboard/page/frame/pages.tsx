import { AudioLines, Blocks, Brain, Compass, History, Inbox, Network, Settings, Users } from "lucide-react";
import { Component, type ReactNode } from "react";
import { ClusterPage } from "../cluster/ClusterPage";
import { LivePage } from "../live/LivePage";
import { MemoryPage } from "../memory/MemoryPage";
import { useRoute } from "../route";
import { SessionsPage } from "../sessions/SessionsPage";
import { SettingsPage } from "../settings/SettingsPage";
import { TeamPage } from "../team/TeamPage";
import { TodayPage } from "../today/TodayPage";
import { ToolsPage } from "../tools/ToolsPage";
import { Empty, Failure, LinkButton, Page } from "../ui";
import { WelcomePage } from "../welcome/WelcomePage";

export const PAGES = [
  { name: "live", label: "Live", icon: AudioLines, draw: () => <LivePage /> },
  { name: "today", label: "Today", icon: Inbox, draw: () => <TodayPage /> },
  { name: "sessions", label: "Sessions", icon: History, draw: () => <SessionsPage /> },
  { name: "memory", label: "Memory", icon: Brain, draw: () => <MemoryPage /> },
  { name: "tools", label: "Tools", icon: Blocks, draw: () => <ToolsPage /> },
  { name: "team", label: "Team", icon: Users, draw: () => <TeamPage /> },
  { name: "cluster", label: "Cluster", icon: Network, draw: () => <ClusterPage /> },
  { name: "settings", label: "Settings", icon: Settings, draw: () => <SettingsPage /> },
];

export function CurrentPage() {
  const { page } = useRoute();
  const drawn = page === "welcome" ? <WelcomePage /> : PAGES.find(({ name }) => name === page)?.draw();
  return <Contained key={page}>{drawn ?? <Missing />}</Contained>;
}

function Missing() {
  return (
    <Page title="Not found">
      <Empty
        icon={Compass}
        title="There is no such page"
        action={<LinkButton href="#/live">Go to Live</LinkButton>}
      />
    </Page>
  );
}

/** A page that fails must not take the switches with it. */
class Contained extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error };
  }

  render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="Something went wrong">
        <Failure error={this.state.error} onRetry={() => this.setState({ error: undefined })} />
      </Page>
    );
  }
}
