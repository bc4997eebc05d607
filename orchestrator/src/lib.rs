//! The turn as a pure state machine: routing, Agents, prompts and tool policy
