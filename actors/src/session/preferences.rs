//! The settings under which a Session's turns run: the opener's, and each other speaker's.

use jarvis_orchestrator::{Settings, State};
use jarvis_protocol::*;
use jarvis_store::StoreError;

use crate::services::Services;

pub(super) struct TurnSettings {
    pub all: Settings,
    opener: UserId,
    /// Which `Changes::settings_edition` they are as new as.
    edition: u64,
}

impl TurnSettings {
    pub async fn load(services: &Services, opener: UserId, turns: &State) -> Result<Self, StoreError> {
        let edition = services.changes.settings_edition();
        let all = services.patiently(|| services.turn_settings(opener)).await?;
        let mut settings = Self { all, opener, edition };
        for user in turns.members_at_work() {
            settings.include(services, user).await?;
        }
        Ok(settings)
    }

    /// Under a turn only policies change, since its route must come out the same on each run.
    pub async fn refresh(&mut self, services: &Services, turns: &State) -> Result<(), StoreError> {
        match (turns.is_settled(), services.changes.settings_edition() == self.edition) {
            (true, true) => {
                services.choose_servers(&mut self.all);
                self.all.guests.values_mut().for_each(|guest| services.choose_servers(guest));
            }
            (true, false) => *self = Self::load(services, self.opener, turns).await?,
            (false, true) => {}
            (false, false) => {
                self.all.policies = services.patiently(|| services.policies()).await?;
                self.all.guests.values_mut().for_each(|guest| guest.policies.clone_from(&self.all.policies));
            }
        }
        Ok(())
    }

    pub async fn include(&mut self, services: &Services, user: UserId) -> Result<(), StoreError> {
        if user != self.opener && !self.all.guests.contains_key(&user) {
            self.all.guests.insert(user, services.patiently(|| services.turn_settings(user)).await?);
        }
        Ok(())
    }
}
