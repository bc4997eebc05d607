//! The Core nodes of a cluster. Each renews one lease, judged by the database's clock alone.

use std::time::Duration;

use jarvis_protocol::PROTOCOL_VERSION;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DbBackend, EntityTrait, FromQueryResult, QueryFilter, QueryOrder,
    QuerySelect,
    sea_query::{Expr, ExprTrait, OnConflict, Query},
};
use uuid::Uuid;

use crate::{
    Store, connections,
    entities::node::{self, Column},
    error::Result,
};

pub const LEASE: Duration = Duration::from_secs(3);
/// How long a dead node is still listed.
const MOURNING: Duration = Duration::from_secs(60 * 60);

/// One process's hold on a node's name.
#[derive(Clone, Debug)]
pub struct Lease {
    node: String,
    gateway: String,
    link: String,
    run: Uuid,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeRecord {
    pub name: String,
    pub gateway: String,
    pub link: String,
    pub protocol: u32,
    pub draining: bool,
    /// How many other nodes it had links to when it last renewed.
    pub peers: u32,
    /// On the database's clock, as is `read_at`.
    pub renewed_at: Duration,
    pub read_at: Duration,
    pub given_up: bool,
}

impl NodeRecord {
    pub fn is_live(&self) -> bool {
        self.renewed_at + LEASE > self.read_at
    }
}

impl Lease {
    /// `gateway` and `link` are where others reach the node.
    pub fn new(node: &str, gateway: &str, link: &str) -> Self {
        Self { node: node.into(), gateway: gateway.into(), link: link.into(), run: Uuid::new_v4() }
    }
}

#[derive(FromQueryResult)]
struct Reading {
    #[sea_orm(nested)]
    row: node::Model,
    now: i64,
}

impl Store {
    /// Returns false while another process holds the name.
    pub async fn take_lease(&self, lease: &Lease) -> Result<bool> {
        let taken =
            [Column::Run, Column::ExpiresAt, Column::Protocol, Column::Gateway, Column::Link, Column::Peers];
        let has_lapsed = Column::ExpiresAt.into_expr().lte(self.clock());
        let values = [
            Expr::value(&lease.node),
            Expr::value(false),
            Expr::value(lease.run),
            self.clock().add(nanos(LEASE)),
            Expr::value(PROTOCOL_VERSION.cast_signed()),
            Expr::value(&lease.gateway),
            Expr::value(&lease.link),
            Expr::value(0),
        ];
        let insert = Query::insert()
            .into_table(node::Entity)
            .columns([Column::Name, Column::Draining].into_iter().chain(taken))
            .values_panic(values)
            .on_conflict(
                OnConflict::column(Column::Name)
                    .update_columns(taken)
                    .action_and_where(has_lapsed.or(Column::Run.eq(lease.run)))
                    .to_owned(),
            )
            .to_owned();
        Ok(self.leases.execute(&insert).await?.rows_affected() > 0)
    }

    /// Returns false if the node has been given up for dead, or another process has taken its name.
    pub async fn renew_lease(&self, lease: &Lease, peers: usize) -> Result<bool> {
        let renewed = node::Entity::update_many()
            .col_expr(Column::ExpiresAt, self.clock().add(nanos(LEASE)))
            .col_expr(Column::Peers, Expr::value(i32::try_from(peers).unwrap_or(i32::MAX)))
            .filter(Column::Name.eq(&lease.node))
            .filter(Column::Run.eq(lease.run))
            .exec(&self.leases)
            .await?;
        Ok(renewed.rows_affected > 0)
    }

    pub async fn end_lease(&self, lease: &Lease) -> Result<()> {
        let own = node::Entity::delete_many().filter(Column::Name.eq(&lease.node));
        own.filter(Column::Run.eq(lease.run)).exec(&self.leases).await?;
        Ok(())
    }

    /// Closes the record of a node's Connections, if its lease has run out. It finds out when it next renews.
    pub async fn give_up_on(&self, node: &str) -> Result<()> {
        let lapsed_for = |time| Column::ExpiresAt.into_expr().lte(self.clock().sub(nanos(time)));
        let transaction = self.begin().await?;
        let given_up = node::Entity::update_many()
            .col_expr(Column::Run, Expr::value(None::<Uuid>))
            .filter(Column::Name.eq(node))
            .filter(lapsed_for(Duration::ZERO))
            .exec(&transaction)
            .await?;
        if given_up.rows_affected > 0 {
            connections::close_on(node).exec(&transaction).await?;
        }
        let long_dead =
            node::Entity::delete_many().filter(Column::Run.is_null()).filter(lapsed_for(MOURNING));
        long_dead.exec(&transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Says whether there is such a node.
    pub async fn set_draining(&self, node: &str, draining: bool) -> Result<bool> {
        let update = node::Entity::update_many().col_expr(Column::Draining, Expr::value(draining));
        Ok(update.filter(Column::Name.eq(node)).exec(&self.leases).await?.rows_affected > 0)
    }

    /// The live nodes and the lately dead, by name.
    pub async fn nodes(&self) -> Result<Vec<NodeRecord>> {
        let rows = node::Entity::find().expr_as(self.clock(), "now").order_by_asc(Column::Name);
        let since_1970 = |nanos: i64| Duration::from_nanos(nanos.unsigned_abs());
        let record = |Reading { row, now }| NodeRecord {
            name: row.name,
            gateway: row.gateway,
            link: row.link,
            protocol: row.protocol.unsigned_abs(),
            draining: row.draining,
            peers: row.peers.unsigned_abs(),
            renewed_at: since_1970(row.expires_at).saturating_sub(LEASE),
            read_at: since_1970(now),
            given_up: row.run.is_none(),
        };
        Ok(rows.into_model().all(&self.leases).await?.into_iter().map(record).collect())
    }

    /// Whether the database answers, apart from any queue for its other connections.
    pub async fn is_reachable(&self) -> bool {
        self.leases.ping().await.is_ok()
    }

    /// The database's time, in nanoseconds since 1970.
    pub(crate) fn clock(&self) -> Expr {
        Expr::cust(match self.writer.get_database_backend() {
            DbBackend::Postgres => "(extract(epoch from clock_timestamp()) * 1000000000)::bigint",
            _ => "(CAST(unixepoch('subsec') * 1000 AS INTEGER) * 1000000)",
        })
    }
}

pub(crate) fn nanos(time: Duration) -> i64 {
    i64::try_from(time.as_nanos()).unwrap_or(i64::MAX)
}
