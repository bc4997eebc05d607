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
/// Inputs of one Connection that the Core has not yet acknowledged.
pub const INPUTS_IN_FLIGHT: usize = 256;
/// Instructions waiting behind a Session's current turn.
pub const QUEUED_TURNS: usize = 16;
