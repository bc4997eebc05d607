//! Keeping a Connection told of which of its capabilities its User has switched off.

use std::sync::Arc;

use jarvis_protocol::*;
use ractor::ActorRef;

use crate::{connection::Msg, services::Services};

/// The first list is sent even if it is empty, since the client may hold one from an earlier Connection.
pub(crate) async fn keep_sending(
    services: Arc<Services>,
    member: Member,
    record: Arc<Connection>,
    connection: ActorRef<Msg>,
) {
    let (mut changes, mut sent) = (services.changes.watch(member, false, &[Topic::Connections]), None);
    loop {
        match services.patiently(|| services.store.withheld(member)).await {
            Ok(withheld) => {
                let off = record.switchable().filter(|name| withheld.has(&record.link_id, name));
                let capabilities: Vec<String> = off.map(String::from).collect();
                if sent.replace(capabilities.clone()).as_ref() != Some(&capabilities) {
                    let _ =
                        connection.send_message(Msg::Aside(Box::new(ServerEvent::Withheld { capabilities })));
                }
            }
            Err(error) => tracing::warn!("the switches of Connection {} cannot be read: {error}", record.id),
        }
        changes.next().await;
    }
}
