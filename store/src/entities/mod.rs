//! One sea-orm entity for each table of `jarvis-migrations`.

/// Declares a table's module. Queries spell out their own joins, so none has relations.
macro_rules! entity {
    ($module:ident, $table:tt, { $($fields:tt)+ }) => {
        pub mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model { $($fields)+ }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

mod channels;
mod cluster;
mod journal;
mod memories;
mod notices;
mod people;
mod sessions;
mod switches;

pub use channels::*;
pub use cluster::*;
pub use journal::*;
pub use memories::*;
pub use notices::*;
pub use people::*;
use sea_orm::{DatabaseTransaction, DbErr, EntityTrait, IntoActiveModel, ModelTrait};
pub use sessions::*;
pub use switches::*;

/// Keeps one statement well under either database's limit on bound parameters.
const ROWS_PER_INSERT: usize = 500;

pub async fn insert<M>(transaction: &DatabaseTransaction, rows: impl Into<Vec<M>>) -> Result<(), DbErr>
where
    M: ModelTrait + IntoActiveModel<<M::Entity as EntityTrait>::ActiveModel>,
    M::Entity: EntityTrait<Model = M>,
{
    let mut rows = rows.into().into_iter();
    while rows.len() > 0 {
        let batch: Vec<_> = rows.by_ref().take(ROWS_PER_INSERT).map(M::into_active_model).collect();
        M::Entity::insert_many(batch).exec_without_returning(transaction).await?;
    }
    Ok(())
}
