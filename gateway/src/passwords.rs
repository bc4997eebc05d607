//! Passwords, and the owner whom the first start creates.

use std::{ops::RangeInclusive, sync::Arc};

use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier},
};
use jarvis_protocol::Member;
use jarvis_store::Store;
use tokio::{sync::Semaphore, task::spawn_blocking};

use crate::{GatewayError, tokens::random_hex};

const PASSWORD_CHARS: RangeInclusive<usize> = 8..=256;
/// Each check holds 19 MiB and a core, which the models need too.
const CHECKS_AT_ONCE: usize = 2;

/// The owner, as a start found or made them. It has no `Debug`, so that it cannot be logged.
pub struct Owner {
    pub member: Member,
    /// Only on the start that made the password up. Show it now: only its hash is kept.
    pub generated_password: Option<String>,
}

/// Creates the owner unless there is one, with `password` or else a generated one.
pub async fn first_start(
    store: &Store,
    username: &str,
    password: Option<&str>,
) -> Result<Owner, GatewayError> {
    if let Some(member) = store.owner().await? {
        return Ok(Owner { member, generated_password: None });
    }
    let chosen = match password {
        Some(password) => password.to_owned(),
        None => generate_password()?,
    };
    let (member, created) = store.ensure_owner(username, &hash_password(&chosen).await?).await?;
    Ok(Owner { member, generated_password: (created && password.is_none()).then_some(chosen) })
}

pub fn generate_password() -> Result<String, GatewayError> {
    random_hex::<12>()
}

/// A salted Argon2id hash in PHC form, computed off the async threads.
pub async fn hash_password(password: &str) -> Result<String, GatewayError> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) {
        return Err(GatewayError::PasswordLength);
    }
    let password = password.to_owned();
    let hashing = spawn_blocking(move || Argon2::default().hash_password(password.as_bytes()));
    Ok(hashing.await.map_err(GatewayError::crypto)?.map_err(GatewayError::crypto)?.to_string())
}

pub(crate) struct PasswordChecker(Arc<Semaphore>);

impl PasswordChecker {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(CHECKS_AT_ONCE)))
    }

    /// With no hash the answer is no, after the same work, so that timing reveals no username.
    pub async fn matches(&self, password: String, hash: Option<String>) -> Result<bool, GatewayError> {
        let turn = self.0.clone().acquire_owned().await.map_err(GatewayError::crypto)?;
        let checking = spawn_blocking(move || {
            // Held here, because the work goes on when the caller hangs up.
            let _turn = turn;
            let (argon2, password) = (Argon2::default(), password.as_bytes());
            let Some(hash) = hash else {
                let _ = std::hint::black_box(argon2.hash_password(password));
                return false;
            };
            argon2.verify_password(password, hash.as_str()).is_ok()
        });
        checking.await.map_err(GatewayError::crypto)
    }
}
