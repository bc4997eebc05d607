//! The inspector. `view` decides and draws, `admin` talks to a Core, and `live` joins them to the terminal.

mod admin;
mod live;
mod view;

pub use admin::Admin;
pub use live::watch;
pub use view::{Order, step_line, tree_lines};
