//! What a bot asks of the installation that it serves, outside any Session.

use std::time::Duration;

use async_trait::async_trait;
use jarvis_protocol::{Member, Refusal};

use crate::{Dialer, RestClient};

/// It belongs to one run of one bot. An `account` is the platform's own id for a person.
#[async_trait]
pub trait Registry: Send + Sync {
    /// Takes or renews the right to run for so long, or with no time gives it up. False while another has it.
    async fn hold(&self, time: Duration) -> Result<bool, Refusal>;

    /// What earlier runs kept, by key.
    async fn values(&self) -> Result<Vec<(String, String)>, Refusal>;

    async fn set_value(&self, key: &str, value: Option<&str>) -> Result<(), Refusal>;

    /// Spends a link code, and gives the username that the account now acts as.
    async fn link(&self, code: &str, account: &str, name: &str) -> Result<String, Refusal>;

    async fn unlink(&self, account: &str) -> Result<(), Refusal>;

    async fn identify(&self, account: &str) -> Result<Option<Member>, Refusal>;

    fn dialer(&self, member: Member) -> Dialer;

    async fn api(&self, member: Member) -> Result<RestClient, Refusal>;
}
