//! What a Bridge and a WebSocket client offer, and what their tools answer.

use jarvis_orchestrator::Offer;
use jarvis_protocol::ToolSchema;
use serde_json::{Value, json};

fn tool(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolSchema {
    let input_schema = json!({ "type": "object", "properties": properties, "required": required });
    ToolSchema { name: name.into(), description: description.into(), input_schema }
}

pub fn bridge(name: &str) -> Offer {
    let (text, count) = (json!({ "type": "string" }), json!({ "type": "integer", "minimum": 0 }));
    let region = json!({ "type": "object", "properties": { "x": count, "y": count, "width": count, "height": count } });
    let button = json!({ "enum": ["left", "right", "middle"] });
    let tools = vec![
        tool("screenshot", "", json!({ "region": region }), &[]),
        tool("type_text", "", json!({ "text": text }), &["text"]),
        tool(
            "click",
            "",
            json!({ "x": count, "y": count, "button": button, "double": { "type": "boolean" } }),
            &[],
        ),
        tool("run_command", "", json!({ "command": text, "folder": text, "seconds": count }), &["command"]),
        tool("read_file", "", json!({ "path": text }), &["path"]),
        tool("open_url", "", json!({ "url": text }), &["url"]),
        tool("get_active_window", "", json!({}), &[]),
    ];
    Offer {
        server: format!("device:{name}"),
        link_id: name.into(),
        in_this_session: true,
        asks_consent: true,
        tools,
    }
}

pub fn client() -> Offer {
    let text = json!({ "type": "string" });
    let lamp = json!({ "brightness": { "type": "integer", "minimum": 0, "maximum": 100 }, "room": text });
    let door = json!({ "position": { "enum": ["open", "closed"] }, "beep": { "type": "boolean" } });
    let tools = vec![
        tool("set_lamp", "Sets the brightness of a lamp.", lamp, &["brightness"]),
        tool("getWeather", "Gives the weather forecast for a city.", json!({ "city": text }), &["city"]),
        tool("garage_door", "Opens or closes the garage door.", door, &["position", "beep"]),
        tool("jira_search", "Has a built-in tool's name.", json!({}), &[]),
    ];
    Offer { asks_consent: false, tools, ..bridge("house") }
}

pub fn output(tool: &str, arguments: &Value) -> Value {
    match tool {
        "screenshot" => json!({ "path": "/tmp/1.png", "width": 1280, "height": 720 }),
        "type_text" => json!({ "characters": arguments["text"].as_str().unwrap().chars().count() }),
        "click" => json!({ "x": 5, "y": 6, "button": arguments["button"].as_str().unwrap_or("left") }),
        "run_command" => {
            json!({ "exit_code": 0, "output": "clean\n", "truncated": false, "timed_out": false })
        }
        "read_file" => json!({ "path": arguments["path"], "text": "Buy milk.\n", "truncated": false }),
        "open_url" => json!({ "url": arguments["url"] }),
        "get_active_window" => json!({ "title": "Inbox", "application": "Firefox" }),
        _ => json!("sunny"),
    }
}
