//! Forgetting: on request, at expiry and past the retention. Rows go first, then the bytes in the files.

use std::time::Duration;

use jarvis_protocol::{limits::MEMORIES_AT_ONCE, *};
use jiff::SignedDuration;
use tokio::time::{Instant, sleep};

use crate::{
    Memories,
    error::{MemoryError, Result, at_most},
};

/// What has expired is hidden at once, and erased this much later at most.
const EXPIRY_SWEEP: Duration = Duration::from_secs(60);
/// Lines age out one by one, and each sweep that finds any rewrites the database.
const RETENTION_SWEEP: Duration = Duration::from_secs(3600);

impl Memories {
    /// Returns once the text and its vectors have left this node's files, or could not be made to.
    pub async fn forget(&self, member: Member, forgetting: Forgetting) -> Result<Forgotten> {
        match &forgetting {
            Forgetting::Ids(ids) => at_most("ids", ids.len(), MEMORIES_AT_ONCE)?,
            Forgetting::Entries(entries) => at_most("entries", entries.len(), MEMORIES_AT_ONCE)?,
            Forgetting::Period(_) => {}
        }
        let memories = self.clone();
        // In a task of its own, so that a caller who gives up does not stop it half way.
        let forgetting = tokio::spawn(async move {
            memories.take_in().await?;
            let forgotten = memories.0.store.forget(member, &forgetting).await?;
            // Others' replies may have quoted what was shared.
            memories.erased(Concern::Workspace(member.workspace));
            let wiping = memories.wipe().await.inspect_err(|error| tracing::warn!("memory: {error}"));
            Ok(Forgotten { wiped: wiping.is_ok(), ..forgotten })
        });
        forgetting.await.map_err(|_| MemoryError::Unavailable("the Core is stopping".into()))?
    }

    pub async fn keep_sweeping(self) {
        let (mut retention_due, mut is_tidy) = (Instant::now(), false);
        loop {
            is_tidy = is_tidy || self.remove_stale_collections().await.is_ok();
            let with_retention = retention_due <= Instant::now();
            match self.sweep_at(Timestamp::now(), with_retention).await {
                Ok(()) if with_retention => retention_due = Instant::now() + RETENTION_SWEEP,
                Ok(()) => {}
                Err(error) => tracing::warn!("memory: {error}"),
            }
            sleep(EXPIRY_SWEEP).await;
        }
    }

    /// Forgets what has expired by `now`, and what is older than the retention.
    pub async fn sweep(&self, now: Timestamp) -> Result<()> {
        self.sweep_at(now, true).await
    }

    async fn sweep_at(&self, now: Timestamp, with_retention: bool) -> Result<()> {
        let mut erased = self.0.store.erase_expired(now).await?;
        let days = self.0.settings.retention_days.filter(|_| with_retention);
        let cutoff = days
            .and_then(|days| now.checked_sub(SignedDuration::from_hours(24 * i64::from(days.get()))).ok());
        if let Some(cutoff) = cutoff {
            erased |= self.0.store.erase_older(cutoff).await?;
        }
        if erased {
            self.erased(Concern::Everyone);
            self.wipe().await?;
        }
        Ok(())
    }

    /// Finishes what a crash, or an index that was away, left undone.
    pub(crate) async fn wipe_if_needed(&self) -> Result<()> {
        if self.0.store.memory_log().await?.needs_wiping { self.wipe().await } else { Ok(()) }
    }

    async fn wipe(&self) -> Result<()> {
        let _wiping = self.0.wiping.lock().await;
        let (database, words, meaning) = tokio::join!(
            self.0.store.wipe(),
            self.0.words.erase_forgotten(),
            self.0.meaning.erase_forgotten()
        );
        database?;
        words.and(meaning)?;
        self.remove_stale_collections().await
    }
}
