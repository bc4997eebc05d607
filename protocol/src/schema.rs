//! The JSON Schema of what crosses the API, from which the dashboard's types are generated.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::*;

/// Each type is under `definitions`, as Jarvis writes it.
pub fn json_schema() -> Value {
    let mut generator = SchemaSettings::draft07().for_serialize().into_generator();
    macro_rules! define {
        ($($name:ty),+) => { $(generator.subschema_for::<$name>();)+ };
    }
    define!(
        Envelope<ClientEvent>,
        Envelope<ServerEvent>,
        ClientEvent,
        ServerEvent,
        Tokens,
        Me,
        Change,
        Connection,
        Device
    );
    define!(ClusterView, StepsView, Happening, ToolCall);
    define!(Recollection, MemoryFilter, Forgotten, MemoryStatus, Depth, Today, Recap);
    define!(SessionView, StepDetail, OpenTurn, RunView, ConnectionView, Choices, DeviceView, Pairing);
    define!(ServerView, PresetView, ServerRequest, ServerAdded);
    define!(WorkspaceView, MemberView, Invitation, NewInvitation, ApiToken, NewApiToken);
    define!(Identity, LinkCode);
    define!(PanelEvent, PanelRequest, SettingsView);
    json!({ "$schema": "http://json-schema.org/draft-07/schema#", "definitions": generator.take_definitions(true) })
}
