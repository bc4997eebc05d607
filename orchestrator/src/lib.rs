//! The turn as a pure state machine: routing, Agents, prompts and tool policy.
//!
//! `step` takes a Session's `State` and one `Event`, and gives journal entries and effects. The caller
//! commits the entries, then performs the effects, whose results come back as events. This crate
//! knows no actors, SQL, network or clock.

mod agents;
mod catalogue;
mod context;
mod event;
mod hearings;
mod judgement;
pub mod learning;
mod machine;
mod memory_tools;
mod models;
mod policy;
mod reflex;
mod routing;
mod script;
mod settings;
mod state;
pub mod talk;
mod text;

pub use agents::{ADD_ROUTING_EXAMPLE, AgentDefinition, agent_at_work, tool_names, warm_up_prompts};
pub use catalogue::Catalogue;
pub use context::{ContextRequest, DEFAULT_TOOLS_SERVER, GET_SESSION_CONTEXT, Line, Offer, SessionContext};
pub use event::{Decision, Effect, Event, Observation, Work, WorkId};
pub use judgement::{Embedding, Judgement, example_texts};
pub use learning::Review;
pub use machine::step;
pub use memory_tools::{
    Listing, MOST_LISTED, MemoryCall, NO_MEMORY, REMEMBERED_REPLY, Remembered, only_reads,
};
pub use models::*;
pub use policy::{MCP_TOOL_PREFIX, REGISTERED_TOOL_PREFIX};
pub use reflex::may_stop_a_run;
pub use settings::{Settings, TicketServer, TicketSettings};
pub use state::State;
