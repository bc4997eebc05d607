//! What the Core does for a gateway outside any Session.

mod day;
mod runs;
mod servers;
mod turns;

use async_trait::async_trait;
use futures::{StreamExt, stream::BoxStream};
use jarvis_client::Steward;
use jarvis_mcp::Preset;
use jarvis_orchestrator::{BUILT_IN_AGENTS, DEFAULT_MODEL};
use jarvis_protocol::*;
pub(crate) use servers::Logins;

use crate::{Core, services::refusal};

#[async_trait]
impl Steward for Core {
    fn changes(&self, member: Member, is_admin: bool) -> BoxStream<'static, Topic> {
        let watch = self.services.changes.watch(member, is_admin, &Topic::ALL);
        futures::stream::unfold(watch, |mut watch| async move { Some((watch.next().await, watch)) }).boxed()
    }

    fn changed(&self, topic: Topic, concern: Concern) {
        self.services.changes.tell(&[topic], concern);
    }

    async fn open_turns(&self, member: Member) -> Result<Vec<OpenTurn>, Refusal> {
        turns::open(&self.services, member).await.map_err(refusal)
    }

    async fn runs(&self, member: Member) -> Result<Vec<RunView>, Refusal> {
        runs::list(&self.services, member).await.map_err(refusal)
    }

    async fn today(&self, member: Member, period: Option<Period>) -> Result<Today, Refusal> {
        day::today(&self.services, member, period).await
    }

    async fn recap(&self, member: Member, period: Period) -> Result<Recap, Refusal> {
        day::recap(&self.services, member, period).await
    }

    fn choices(&self) -> Choices {
        let settings = &self.services.settings;
        Choices {
            language_models: [DEFAULT_MODEL.into()]
                .into_iter()
                .chain(settings.models.named.keys().cloned())
                .collect(),
            agents: BUILT_IN_AGENTS
                .map(String::from)
                .into_iter()
                .chain(settings.agents.keys().cloned())
                .collect(),
            time_zone: settings.time_zone.iana_name().map(String::from),
        }
    }

    async fn pair(&self, member: Member) -> Result<Pairing, Refusal> {
        self.pairing_here(member).await
    }

    async fn servers(&self, member: Member) -> Result<Vec<ServerView>, Refusal> {
        servers::views(&self.services, member).await
    }

    fn presets(&self) -> Vec<PresetView> {
        Preset::forms()
    }

    async fn log_in(&self, member: Member, is_admin: bool, server: &str) -> Result<String, Refusal> {
        servers::log_in(&self.services, member, is_admin, server).await
    }

    async fn add_server(&self, request: ServerRequest) -> Result<ServerAdded, Refusal> {
        servers::add(&self.services, request).await
    }

    fn remove_server(&self, server: &str) -> Result<(), Refusal> {
        servers::remove(&self.services, server)
    }

    fn restart_server(&self, server: &str) -> Result<(), Refusal> {
        servers::restart(&self.services, server)
    }

    async fn set_policy(
        &self,
        admin: Member,
        server: &str,
        tool: &str,
        policy: Option<Policy>,
    ) -> Result<(), Refusal> {
        servers::set_policy(&self.services, admin, server, tool, policy).await
    }
}
