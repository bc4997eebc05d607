//! Paired devices, and the codes that pair them.

use std::collections::HashMap;

use jarvis_protocol::*;
use jiff::SignedDuration;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, sea_query::Expr};

use crate::{
    Store,
    columns::{nanos, time},
    entities::{
        device::{self, Column},
        insert, member, pairing_code,
    },
    error::{Result, StoreError},
};

const NAME_CHARS: usize = 60;
/// An old code is kept this long, so that whoever tries it is told that it has expired.
const CODES_KEPT: SignedDuration = SignedDuration::from_hours(24);
const IDS_PER_QUERY: usize = 500;

/// One link of a device, which lasts until the device is revoked or another of its processes links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceTicket {
    device: DeviceId,
    run: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceStanding {
    Current,
    Replaced,
    Revoked,
}

impl Store {
    pub async fn add_pairing_code(&self, member: Member, hash: &str, expires: Timestamp) -> Result<()> {
        let row = pairing_code::Model {
            hash: hash.to_owned(),
            workspace_id: member.workspace.0,
            user_id: member.user.0,
            expires_at: nanos(expires),
            used: false,
        };
        let transaction = self.begin().await?;
        pairing_code::Entity::delete_many()
            .filter(pairing_code::Column::ExpiresAt.lt(nanos(Timestamp::now() - CODES_KEPT)))
            .exec(&transaction)
            .await?;
        insert(&transaction, [row]).await?;
        Ok(transaction.commit().await?)
    }

    /// Spends a code. A name that one of the Member's devices has gets a number added.
    pub async fn pair_device(&self, hash: &str, name: &str) -> Result<Device> {
        let name = name.trim();
        if !(1..=NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(StoreError::Invalid(
                "a device's name has 1 to 60 printable characters; choose another",
            ));
        }
        let (transaction, now) = (self.begin().await?, nanos(Timestamp::now()));
        let code = match pairing_code::Entity::find_by_id(hash).lock_exclusive().one(&transaction).await? {
            None => Err("the pairing code is wrong; copy it again, or get another from `jarvis pair`"),
            Some(code) if code.used => Err("the pairing code has been used; get another from `jarvis pair`"),
            Some(code) if code.expires_at <= now => {
                Err("the pairing code has expired; get another from `jarvis pair`")
            }
            Some(code) => Ok(code),
        };
        let code = code.map_err(StoreError::Invalid)?;
        pairing_code::Entity::update_many()
            .col_expr(pairing_code::Column::Used, Expr::value(true))
            .filter(pairing_code::Column::Hash.eq(hash))
            .exec(&transaction)
            .await?;
        // One Member's pairings take turns, so that two cannot choose the same name.
        member::Entity::find_by_id((code.user_id, code.workspace_id))
            .lock_exclusive()
            .one(&transaction)
            .await?;
        let others = device::Entity::find()
            .filter(Column::WorkspaceId.eq(code.workspace_id))
            .filter(Column::UserId.eq(code.user_id))
            .filter(Column::RevokedAt.is_null())
            .all(&transaction)
            .await?;
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}-{number}")));
        let row = device::Model {
            id: DeviceId::generate().0,
            workspace_id: code.workspace_id,
            user_id: code.user_id,
            name: names.find(|name| others.iter().all(|other| other.name != *name)).unwrap_or_default(),
            paired_at: now,
            run: None,
            linked_at: None,
            revoked_at: None,
        };
        insert(&transaction, [row.clone()]).await?;
        transaction.commit().await?;
        Ok(device_from(row))
    }

    /// Every device of the installation, revoked ones too, oldest first.
    pub async fn devices(&self) -> Result<Vec<Device>> {
        let rows = device::Entity::find().order_by_asc(Column::PairedAt).all(&self.reader).await?;
        Ok(rows.into_iter().map(device_from).collect())
    }

    /// Revoking a device again changes nothing.
    pub async fn revoke_device(&self, id: DeviceId) -> Result<()> {
        device::Entity::update_many()
            .col_expr(Column::RevokedAt, Expr::value(nanos(Timestamp::now())))
            .filter(Column::Id.eq(id.0))
            .filter(Column::RevokedAt.is_null())
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    /// None if it is revoked or gone.
    pub async fn paired_device(&self, id: DeviceId) -> Result<Option<Device>> {
        let row =
            device::Entity::find_by_id(id.0).filter(Column::RevokedAt.is_null()).one(&self.reader).await?;
        Ok(row.map(device_from))
    }

    /// Records a new link, unless the device is revoked or gone.
    pub async fn link_device(&self, id: DeviceId, run: u32) -> Result<Option<DeviceTicket>> {
        let ticket = DeviceTicket { device: id, run: run.into() };
        let linked = device::Entity::update_many()
            .col_expr(Column::Run, Expr::value(ticket.run))
            .col_expr(Column::LinkedAt, Expr::value(nanos(Timestamp::now())))
            .filter(Column::Id.eq(id.0))
            .filter(Column::RevokedAt.is_null())
            .exec(&self.writer)
            .await?;
        Ok((linked.rows_affected > 0).then_some(ticket))
    }

    /// How each of these links stands now, in the same order.
    pub async fn device_standings(&self, tickets: &[DeviceTicket]) -> Result<Vec<DeviceStanding>> {
        let mut runs = HashMap::new();
        for tickets in tickets.chunks(IDS_PER_QUERY) {
            let rows = device::Entity::find()
                .filter(Column::Id.is_in(tickets.iter().map(|ticket| ticket.device.0)))
                .filter(Column::RevokedAt.is_null());
            runs.extend(rows.all(&self.reader).await?.into_iter().map(|row| (row.id, row.run)));
        }
        let standing = |ticket: &DeviceTicket| match runs.get(&ticket.device.0) {
            None => DeviceStanding::Revoked,
            Some(run) if *run == Some(ticket.run) => DeviceStanding::Current,
            Some(_) => DeviceStanding::Replaced,
        };
        Ok(tickets.iter().map(standing).collect())
    }
}

fn device_from(row: device::Model) -> Device {
    Device {
        id: DeviceId(row.id),
        workspace: WorkspaceId(row.workspace_id),
        user: UserId(row.user_id),
        name: row.name,
        paired_at: time(row.paired_at),
        linked_at: row.linked_at.map(time),
        revoked_at: row.revoked_at.map(time),
    }
}
