//! The capabilities that Members have switched off, and the policies that admins have set.

use std::collections::BTreeMap;

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};
use uuid::Uuid;

use crate::{
    Store,
    columns::{text, word},
    entities::{
        policy,
        withheld::{self, Column},
    },
    error::Result,
};

/// What one Member has switched off, on each of their link ids.
pub struct Withheld(Vec<withheld::Model>);

impl Withheld {
    pub fn has(&self, link_id: &str, capability: &str) -> bool {
        self.0.iter().any(|row| row.link_id == link_id && row.capability == capability)
    }
}

impl Store {
    pub async fn withheld(&self, member: Member) -> Result<Withheld> {
        self.withheld_by(member.workspace.0, member.user.0).await
    }

    pub(crate) async fn withheld_by(&self, workspace: Uuid, user: Uuid) -> Result<Withheld> {
        let rows = withheld::Entity::find()
            .filter(Column::WorkspaceId.eq(workspace))
            .filter(Column::UserId.eq(user));
        Ok(Withheld(rows.all(&self.reader).await?))
    }

    pub async fn switch(&self, member: Member, link_id: &str, switch: &CapabilitySwitch) -> Result<()> {
        let key = (member.workspace.0, member.user.0, text(link_id), text(&switch.capability));
        if switch.on {
            withheld::Entity::delete_by_id(key).exec(&self.writer).await?;
            return Ok(());
        }
        let (workspace_id, user_id, link_id, capability) = key;
        let row = withheld::Model { workspace_id, user_id, link_id, capability };
        let columns = [Column::WorkspaceId, Column::UserId, Column::LinkId, Column::Capability];
        withheld::Entity::insert(row.into_active_model())
            .on_conflict(OnConflict::columns(columns).do_nothing().to_owned())
            .exec_without_returning(&self.writer)
            .await?;
        Ok(())
    }

    /// The installation's, by the names that tools have in the settings.
    pub async fn policies(&self) -> Result<BTreeMap<String, Policy>> {
        let rows = policy::Entity::find().all(&self.reader).await?;
        rows.into_iter().map(|row| Ok((row.tool, word("policies.policy", &row.policy)?))).collect()
    }

    /// `None` leaves the tool to the settings.
    pub async fn set_policy(&self, tool: &str, policy: Option<Policy>) -> Result<()> {
        let Some(policy) = policy else {
            policy::Entity::delete_by_id(text(tool)).exec(&self.writer).await?;
            return Ok(());
        };
        let row = policy::Model { tool: text(tool), policy: policy.to_string() };
        policy::Entity::insert(row.into_active_model())
            .on_conflict(
                OnConflict::column(policy::Column::Tool).update_column(policy::Column::Policy).to_owned(),
            )
            .exec_without_returning(&self.writer)
            .await?;
        Ok(())
    }
}
