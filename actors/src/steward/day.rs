//! Reading what Today and a Recap are made from.

use std::sync::Arc;

use jarvis_orchestrator::{Embedding, Listing, MOST_LISTED, NO_MEMORY, Remembered, Review};
use jarvis_protocol::*;

use super::turns;
use crate::{
    memory_tools::list,
    reach::Reach,
    services::{Services, refusal},
};

pub(super) async fn today(
    services: &Arc<Services>,
    member: Member,
    period: Option<Period>,
) -> Result<Today, Refusal> {
    let period = match period {
        Some(period) => period,
        None => this_day(services, member).await?,
    };
    let today = review(services, member, period, Review::of_day, Review::today).await?;
    let draft = |turn: OpenTurn| {
        let OpenQuestion { message, expires, .. } = turn.question?;
        Some(Draft { session: turn.session, question: message, expires })
    };
    let drafts =
        turns::open(services, member).await.map_err(refusal)?.into_iter().filter_map(draft).collect();
    Ok(Today { drafts, ..today })
}

pub(super) async fn recap(
    services: &Arc<Services>,
    member: Member,
    period: Period,
) -> Result<Recap, Refusal> {
    review(services, member, period, Review::of_meeting, Review::recap).await
}

async fn this_day(services: &Services, member: Member) -> Result<Period, Refusal> {
    let zone = services.settings_for(member.user).await.map_err(refusal)?.time_zone;
    let day = zone.to_datetime(Timestamp::now()).date();
    let start = |day: jiff::civil::Date| zone.to_timestamp(day.at(0, 0, 0, 0));
    let period = || Ok::<_, jiff::Error>(Period { since: start(day)?, until: start(day.tomorrow()?)? });
    period().map_err(Refusal::unavailable)
}

async fn review<T: Send + 'static>(
    services: &Arc<Services>,
    member: Member,
    period: Period,
    begin: fn(Vec<Remembered>, &str) -> Review,
    finish: fn(&Review, &[Embedding]) -> T,
) -> Result<T, Refusal> {
    let memories = services.memories.as_ref().ok_or_else(|| Refusal::unavailable(NO_MEMORY))?;
    let filter =
        MemoryFilter { kinds: vec![MemoryKind::Message], period: Some(period), ..Default::default() };
    let lines = list(
        memories,
        &Reach::private(member),
        &Listing { filter, limit: MOST_LISTED, mentioning: String::new() },
    )
    .await?;
    let me = services.store.user(member.user).await.map_err(refusal)?.profile.name;
    let services = services.clone();
    let reviewing = move || {
        let review = begin(lines, &me);
        // With no embeddings, small talk is merely kept.
        let embeddings = services.embeddings.of(&review.texts()).unwrap_or_default();
        finish(&review, &embeddings)
    };
    tokio::task::spawn_blocking(reviewing).await.map_err(Refusal::unavailable)
}
