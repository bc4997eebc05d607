//! Limits on what a Connection may send. Both ends check them.

/// One WebSocket frame sent to the Core.
pub const FRAME_BYTES: usize = 256 * 1024;
/// The text of one input.
pub const TEXT_BYTES: usize = 32 * 1024;
/// A connector type, link id, capability, speaker or device.
pub const NAME_BYTES: usize = 256;
pub const CAPABILITIES: usize = 64;
/// Tools that one Connection registers.
pub const TOOLS: usize = 64;
/// One tool's name, description and schema, as JSON.
pub const TOOL_SCHEMA_BYTES: usize = 16 * 1024;
/// The result of a Connection's tool, as JSON.
pub const TOOL_RESULT_BYTES: usize = 128 * 1024;
/// What a page is shown of one step's content or one call's result, as JSON.
pub const SHOWN_BYTES: usize = 32 * 1024;
/// Inputs of one Connection that the Core has not yet acknowledged.
pub const INPUTS_IN_FLIGHT: usize = 256;
/// Instructions waiting behind a Session's current turn.
pub const QUEUED_TURNS: usize = 16;
/// The Members of one shared Session, beside its opener.
pub const PARTICIPANTS: u64 = 200;
/// One file that is imported, or one request that brings its lines.
pub const IMPORT_BYTES: usize = 256 * 1024 * 1024;
/// The lines of one import: several years of talk.
pub const IMPORT_LINES: usize = 1_000_000;
/// The words of one search of Memory.
pub const QUERY_BYTES: usize = 4 * 1024;
/// The hits of one search.
pub const HITS: usize = 200;
/// Lines from each side of a hit.
pub const NEIGHBOURS: u64 = 10;
/// The terms of one `vocabulary` event.
pub const TERMS: usize = 256;
pub const TERM_BYTES: usize = 48;
/// Memories that one request names, or one page lists.
pub const MEMORIES_AT_ONCE: usize = 1000;
