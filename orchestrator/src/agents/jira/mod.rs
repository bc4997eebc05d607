//! The Jira Agent: creates, finds and changes tickets. What it says comes from the tools' results.

mod agreement;
mod choosing;
mod create;
mod doubt;
mod draft;
mod earlier;
mod edit;
mod episodes;
mod form_talk;
mod headings;
mod item;
mod linking;
mod markings;
mod picking;
mod project;
mod request;
mod search;
mod team_template;
mod template;
mod tools;
mod update;
mod written_lists;

pub(super) use create::create;
pub(crate) use doubt::late_success;
pub(super) use draft::draft_prompt;
pub(super) use item::run_if_asked;
pub(super) use linking::{COMMENT, link_pull_request, page_of, read_ticket};
pub(crate) use picking::Picking;
pub(crate) use request::asks_for_a_ticket;
pub(super) use request::split_key;
pub(super) use search::search;
pub(super) use tools::{CREATE, SEARCH, Ticket, UPDATE};
pub(super) use update::update;
