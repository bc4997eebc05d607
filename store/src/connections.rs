//! The record of which Channels were in a Session, and when.

use jarvis_protocol::*;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, Select, UpdateMany, sea_query::Expr};
use uuid::Uuid;

use crate::{
    Store,
    columns::{from_json, json, nanos, text, time, word},
    entities::{
        connection::{self, Column},
        insert, session,
    },
    error::{Result, StoreError},
};

impl Store {
    /// Names the node whose Connections this handle opens. It is `local` otherwise.
    pub fn on_node(self, node: &str) -> Self {
        Self { node: node.into(), ..self }
    }

    pub async fn connection_opened(&self, workspace: WorkspaceId, connection: &Connection) -> Result<()> {
        let row = connection::Model {
            id: connection.id.0,
            workspace_id: workspace.0,
            session_id: connection.session.0,
            user_id: connection.user.0,
            node: text(&self.node),
            connector_type: text(&connection.connector_type),
            link_id: text(&connection.link_id),
            capabilities: json(&connection.capabilities),
            tools: json(&connection.tools),
            status: connection.status.to_string(),
            connected_at: nanos(connection.connected_at),
            disconnected_at: connection.disconnected_at.map(nanos),
            in_call: connection.capabilities.iter().any(|name| name == capability::IN_CALL),
        };
        let transaction = self.begin().await?;
        session::Entity::find_by_id(connection.session.0)
            .filter(session::Column::WorkspaceId.eq(workspace.0))
            .one(&transaction)
            .await?
            .ok_or(StoreError::NotFound)?;
        insert(&transaction, [row]).await?;
        Ok(transaction.commit().await?)
    }

    /// Closing a Connection again changes nothing.
    pub async fn connection_closed(
        &self,
        workspace: WorkspaceId,
        id: ConnectionId,
        at: Timestamp,
    ) -> Result<()> {
        let update = close_open(at).filter(Column::WorkspaceId.eq(workspace.0)).filter(Column::Id.eq(id.0));
        update.exec(&self.writer).await?;
        Ok(())
    }

    pub async fn set_in_call(&self, workspace: WorkspaceId, id: ConnectionId, in_call: bool) -> Result<()> {
        let update = connection::Entity::update_many().col_expr(Column::InCall, Expr::value(in_call));
        update
            .filter(Column::WorkspaceId.eq(workspace.0))
            .filter(Column::Id.eq(id.0))
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    /// The Member's open Connections, in any Session, newest first.
    pub async fn open_connections(&self, member: Member) -> Result<Vec<Connection>> {
        let rows = open_for(member.workspace.0, member.user.0).all(&self.reader).await?;
        rows.into_iter().map(connection_from).collect()
    }

    /// The Member's open Connections that have tools, newest first, each with its node.
    pub async fn connections_with_tools(&self, member: Member) -> Result<Vec<(Connection, String)>> {
        let rows = connection::Entity::find()
            .filter(Column::WorkspaceId.eq(member.workspace.0))
            .filter(Column::UserId.eq(member.user.0))
            .filter(Expr::cust("disconnected_at IS NULL AND tools <> '[]'"))
            .order_by_desc(Column::ConnectedAt)
            .all(&self.reader)
            .await?;
        rows.into_iter().map(|row| Ok((connection_from(row.clone())?, row.node))).collect()
    }

    /// The Session's Connections, past and present, oldest first.
    pub async fn connections(&self, member: Member, session: SessionId) -> Result<Vec<Connection>> {
        self.session(member, session).await?;
        let rows = connection::Entity::find()
            .filter(Column::SessionId.eq(session.0))
            .order_by_asc(Column::ConnectedAt)
            .all(&self.reader)
            .await?;
        rows.into_iter().map(connection_from).collect()
    }
}

/// Newest first.
pub(crate) fn open_for(workspace: Uuid, user: Uuid) -> Select<connection::Entity> {
    connection::Entity::find()
        .filter(Column::WorkspaceId.eq(workspace))
        .filter(Column::UserId.eq(user))
        .filter(Column::DisconnectedAt.is_null())
        .order_by_desc(Column::ConnectedAt)
}

/// Closes the Connections that the death of a node left open.
pub(crate) fn close_on(node: &str) -> UpdateMany<connection::Entity> {
    close_open(Timestamp::now()).filter(Column::Node.eq(node))
}

fn close_open(at: Timestamp) -> UpdateMany<connection::Entity> {
    connection::Entity::update_many()
        .col_expr(Column::Status, Expr::value(ConnectionStatus::Disconnected.as_str()))
        .col_expr(Column::DisconnectedAt, Expr::value(nanos(at)))
        .filter(Column::DisconnectedAt.is_null())
}

fn connection_from(row: connection::Model) -> Result<Connection> {
    Ok(Connection {
        id: ConnectionId(row.id),
        session: SessionId(row.session_id),
        user: UserId(row.user_id),
        connector_type: row.connector_type,
        link_id: row.link_id,
        capabilities: from_json("connections.capabilities", &row.capabilities)?,
        tools: from_json("connections.tools", &row.tools)?,
        status: word("connections.status", &row.status)?,
        connected_at: time(row.connected_at),
        disconnected_at: row.disconnected_at.map(time),
    })
}
