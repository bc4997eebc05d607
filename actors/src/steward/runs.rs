//! A Member's code runs. Only the devices know how they stand, since reports wait during a call.

use std::{collections::HashSet, time::Duration};

use futures::future::join_all;
use jarvis_protocol::*;
use jarvis_store::StoreError;
use serde_json::json;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::{
    connection_tools::{self, Call},
    services::Services,
};

const DEVICE_DEADLINE: Duration = Duration::from_secs(5);

/// A device that does not answer is left out.
pub(super) async fn list(services: &Services, member: Member) -> Result<Vec<RunView>, StoreError> {
    let (mut devices, mut seen) = (services.store.connections_with_tools(member).await?, HashSet::new());
    devices.retain(|(device, _)| seen.insert(device.link_id.clone()));
    let asking: Vec<_> = devices.iter().map(|(device, _)| runs_on(services, member, device)).collect();
    let mut runs: Vec<RunView> = join_all(asking).await.into_iter().flatten().flatten().collect();
    runs.sort_by_key(|view| view.run.started);
    Ok(runs)
}

async fn runs_on(services: &Services, member: Member, device: &Connection) -> Option<Vec<RunView>> {
    let Connection { session, link_id, tools, .. } = device;
    let tool = tools.iter().find(|tool| tool.name == code_tool::LIST)?.name.clone();
    let call =
        Call { id: CallId::generate(), member, session: *session, link_id, tool, arguments: json!({}) };
    let answer =
        timeout(DEVICE_DEADLINE, connection_tools::call(services, call, &CancellationToken::new())).await;
    let ToolResult::Succeeded { output } = answer.ok()? else { return None };
    let CodeRuns { runs, .. } = serde_json::from_value(output).ok()?;
    Some(runs.into_iter().map(|run| RunView { device: link_id.clone(), run }).collect())
}
