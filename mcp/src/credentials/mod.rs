//! The tokens that `jarvis mcp add` and `jarvis mcp login` were given. Nothing here has a `Debug` that shows
//! one, and no error quotes one.

mod key;
mod owner;
mod vault;

use std::{collections::BTreeMap, fmt, sync::Arc};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::vault::Edition;
pub use self::{owner::Owner, vault::Vault};
use crate::{config::OwnSettings, oauth::Login};

/// All that is kept for one owner and server.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Credentials {
    /// What `${secret:NAME}` stands for in the server's entry.
    pub secrets: BTreeMap<String, String>,
    pub login: Option<Login>,
    /// The home has none, since its settings are the entry.
    pub own: Option<OwnSettings>,
}

impl Credentials {
    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.login.is_none() && self.own.is_none()
    }
}

/// Where one server's credentials are.
#[derive(Clone)]
pub enum Keeper {
    Vault {
        vault: Vault,
        owner: Owner,
        server: String,
    },
    /// In memory, while a new server is tried out.
    Draft {
        credentials: Arc<Mutex<Credentials>>,
        renewing: Arc<tokio::sync::Mutex<()>>,
    },
}

impl Keeper {
    pub fn draft() -> Self {
        Self::Draft { credentials: Arc::default(), renewing: Arc::default() }
    }

    /// Read afresh each time, since another process may have changed them.
    pub fn load(&self) -> Result<Credentials, String> {
        match self {
            Self::Vault { vault, owner, server } => vault.load(*owner, server),
            Self::Draft { credentials, .. } => Ok(credentials.lock().clone()),
        }
    }

    /// For what a user has given. A running Core then connects anew.
    pub fn update(&self, change: impl FnOnce(&mut Credentials)) -> Result<(), String> {
        self.change(Edition::New, change)
    }

    /// For a refreshed token, which a connection takes up as it goes.
    pub fn renew(&self, change: impl FnOnce(&mut Credentials)) -> Result<(), String> {
        self.change(Edition::Same, change)
    }

    fn change(&self, edition: Edition, change: impl FnOnce(&mut Credentials)) -> Result<(), String> {
        match self {
            Self::Vault { vault, owner, server } => vault.update(*owner, server, edition, change),
            Self::Draft { credentials, .. } => {
                change(&mut credentials.lock());
                Ok(())
            }
        }
    }

    /// Until the guard is dropped, no other task or process renews this server's login.
    pub async fn lock_renewal(&self) -> Result<Box<dyn Send>, String> {
        Ok(match self {
            Self::Vault { vault, owner, server } => Box::new(vault.lock_renewal(*owner, server).await?),
            Self::Draft { renewing, .. } => Box::new(renewing.clone().lock_owned().await),
        })
    }
}

impl fmt::Debug for Keeper {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Keeper").finish_non_exhaustive()
    }
}
