//! What a Bridge reports of its code runs becomes Notices.

use jarvis_protocol::*;
use jarvis_store::{Store, StoreError};

use crate::services::{Services, refusal};

/// More than a Member starts while one run goes on.
const STARTS_READ: u64 = 20;

/// Gives the event that tells the Bridge whether its report was kept.
pub(crate) async fn take(
    services: &Services,
    member: Member,
    device: &str,
    report: ReportId,
    run: &CodeRun,
) -> ServerEvent {
    match services.patiently(|| post(&services.store, member, device, report, run)).await {
        Ok(()) => {
            services.notices_posted();
            services.changes.tell(&[Topic::Runs], Concern::User(member.user));
            ServerEvent::Reported { report }
        }
        Err(error) => ServerEvent::Error(refusal(error)),
    }
}

async fn post(
    store: &Store,
    member: Member,
    device: &str,
    report: ReportId,
    run: &CodeRun,
) -> Result<(), StoreError> {
    let due = Timestamp::now();
    let (starts, earlier) = tokio::try_join!(
        store.recent_calls(member, &[code_tool::START], STARTS_READ),
        store.waiting_notices(member)
    )?;
    // The run's title was drafted from what was said, and is forgotten with it.
    let start = starts.iter().find(|call| call.arguments["run"] == run.id.to_string());
    let notice = Notice {
        id: NoticeId::of(member.user, &format!("report {report}")),
        user: member.user,
        session: start.map_or(run.session, |call| call.planned.session),
        due,
        happening: Happening::CodeRun { device: device.into(), run: Box::new(run.clone()) },
        source: start.map(|call| call.planned),
    };
    if !store.post_notice(member.workspace, &notice).await? {
        return Ok(());
    }
    // Progress that nobody has been told of is out of date now.
    for stale in earlier {
        if matches!(&stale.happening, Happening::CodeRun { run: before, .. } if before.id == run.id && !matches!(before.state, RunState::Ended(_)))
        {
            store.withdraw_notice(member.workspace, stale.id).await?;
        }
    }
    Ok(())
}
