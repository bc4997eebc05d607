//! What a gateway asks of its Core for a Member, outside any Session.

use async_trait::async_trait;
use futures::stream::BoxStream;
use jarvis_protocol::*;

/// The caller has authenticated the Member, and checked that they are an admin where one is needed.
/// A `Refusal` goes to them as it is.
#[async_trait]
pub trait Steward: Send + Sync {
    /// Every change from now on that concerns the Member, on any node. Repeats are merged.
    fn changes(&self, member: Member, is_admin: bool) -> BoxStream<'static, Topic>;

    /// To be called after changing something through the store.
    fn changed(&self, topic: Topic, concern: Concern);

    async fn open_turns(&self, member: Member) -> Result<Vec<OpenTurn>, Refusal>;

    async fn runs(&self, member: Member) -> Result<Vec<RunView>, Refusal>;

    /// With no `period`, today in the Member's time zone.
    async fn today(&self, member: Member, period: Option<Period>) -> Result<Today, Refusal>;

    async fn recap(&self, member: Member, period: Period) -> Result<Recap, Refusal>;

    fn choices(&self) -> Choices;

    async fn pair(&self, member: Member) -> Result<Pairing, Refusal>;

    async fn servers(&self, member: Member) -> Result<Vec<ServerView>, Refusal>;

    fn presets(&self) -> Vec<PresetView>;

    /// Gives the page on which to approve the login.
    async fn log_in(&self, member: Member, is_admin: bool, server: &str) -> Result<String, Refusal>;

    /// Needs an admin, as do all below.
    async fn add_server(&self, request: ServerRequest) -> Result<ServerAdded, Refusal>;

    fn remove_server(&self, server: &str) -> Result<(), Refusal>;

    fn restart_server(&self, server: &str) -> Result<(), Refusal>;

    async fn set_policy(
        &self,
        admin: Member,
        server: &str,
        tool: &str,
        policy: Option<Policy>,
    ) -> Result<(), Refusal>;
}
