//! Calls of a Bridge's screen tools, none of which can fail the turn.

use std::fmt;

use jarvis_protocol::*;
use jiff::SignedDuration;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    ContextRequest, Offer,
    agents::{
        desktop::{self, DesktopTool},
        models::PNG_START,
    },
    policy::{self, Nature},
    script::{CallEnd, CallRequest, Flow, Script},
    text::{capitalised, closed, one_line, shortened},
};

const TITLE_CHARS: usize = 120;
const CAUSE_CHARS: usize = 400;

#[derive(Deserialize)]
pub(super) struct Window {
    title: String,
    application: String,
}

impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [title, application] =
            [&self.title, &self.application].map(|text| shortened(&one_line(text), TITLE_CHARS));
        write!(formatter, "{title:?} in {application:?}")
    }
}

pub(super) fn active_window(script: &mut Script) -> Flow<Option<Window>> {
    Ok(look(script, DesktopTool::GetActiveWindow.name(), false)?.ok())
}

pub(super) fn checked(picture: Picture) -> Result<Picture, String> {
    if picture.png.starts_with(PNG_START) { Ok(picture) } else { Err("What I got is no PNG picture.".into()) }
}

/// The output of `tool` on the nearest Bridge, or a sentence on why there is none. Without `may_ask`, nobody
/// is asked anything, here or on the device.
pub(super) fn look<T: DeserializeOwned>(
    script: &mut Script,
    tool: &str,
    may_ask: bool,
) -> Flow<Result<T, String>> {
    let captures = tool != DesktopTool::GetActiveWindow.name();
    let wanted = ContextRequest { offers: true, ..Default::default() };
    let offers = script.context_at("copilot/devices", wanted)?.offers;
    let device = match device_with(script, tool, &offers) {
        Ok(device) => device,
        Err(cause) => return Ok(Err(cause)),
    };
    // Whoever restricts screenshots means every capture.
    let names = [Some(tool), captures.then(|| DesktopTool::Screenshot.name())];
    let mut must_ask = captures && !device.asks_consent;
    for name in names.into_iter().flatten() {
        match policy::decide(script.settings, &device.server, name, Nature::Read, SignedDuration::ZERO) {
            Policy::Deny => {
                return Ok(Err(format!("The settings deny {name}, under [tools] in jarvis.toml.")));
            }
            Policy::Ask => must_ask = true,
            Policy::Allow => {}
        }
    }
    if must_ask && !may_ask {
        return Ok(Err("I would have had to ask.".into()));
    }
    let model = script.usual_model();
    let what = if tool == SHARE_SCREEN { "a picture of" } else { "the text on" };
    let sending = format!("{what} the screen of {} to {}", device.link_id, model.described());
    // Before the device asks, so that whoever consents knows where it goes.
    if may_ask && !model.traits.is_local {
        script.announce(model, format!("To answer, I need to send {sending}."))?;
    }
    let arguments = if captures && !may_ask { json!({ "only_if_allowed": true }) } else { json!({}) };
    let request = CallRequest {
        must_ask,
        ..CallRequest::new(&device.server, tool, arguments, Nature::Read, format!("Shall I send {sending}?"))
    };
    Ok(match script.call(&format!("copilot/{tool}"), request)? {
        CallEnd::Ran(ToolResult::Succeeded { output }) => {
            serde_json::from_value(output).map_err(|_| format!("I can't read what {} sent.", device.link_id))
        }
        CallEnd::Ran(result) => {
            Err(closed(&shortened(&one_line(result.error().unwrap_or_default()), CAUSE_CHARS)))
        }
        CallEnd::Denied | CallEnd::Declined(_) => Err("You didn't allow it.".into()),
    })
}

/// Never a Bridge further away, whose screen is not the one that the Member is looking at.
fn device_with<'a>(script: &Script, tool: &str, offers: &'a [Offer]) -> Result<&'a Offer, String> {
    let has = |offer: &Offer, tool: &str| offer.tools.iter().any(|offered| offered.name == tool);
    let mut bridges: Vec<&Offer> =
        offers.iter().filter(|offer| offer.asks_consent || has(offer, tool)).collect();
    desktop::put_nearest_first(script, &mut bridges);
    let Some(device) = bridges.first() else {
        return Err("No Bridge is connected; start one with `jarvis up` or `jarvis bridge`.".into());
    };
    let name = capitalised(&device.link_id);
    if has(device, tool) {
        Ok(device)
    } else if tool == READ_SCREEN && has(device, SHARE_SCREEN) {
        Err(format!(
            "{name} does not offer {tool}, which needs the `tesseract` program. Install that there, or add a \
             model with `sees = true` under [models] in jarvis.toml."
        ))
    } else {
        Err(format!("{name} does not offer {tool}. Run `jarvis doctor` there to see why."))
    }
}
