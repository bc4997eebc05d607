//! The desktop Agent: one instruction makes one call, on one of the Member's devices.
//!
//! The tool and its arguments are settled before the call, from the Member's words. A result is only
//! ever shown, so nothing in a file, an output or a title can cause another call.

mod arguments;
mod devices;
mod dictation;
mod order;
mod places;
mod plain;
mod registered;
mod report;
mod screen;
mod tool;

pub(super) use devices::put_nearest_first;
pub(crate) use dictation::{Within, with_digits, with_symbols};
use jarvis_protocol::*;
pub(crate) use order::{Order, enclosed, span_of};
pub(crate) use places::with_usual_names;
pub(crate) use plain::{may_be_an_order, plain_tool};
pub(crate) use registered::{Matching, names_a_tool};
pub(crate) use report::late_success;
use serde_json::{Value, json};
pub(crate) use tool::{DesktopTool, NEAR_MISSES, tool_prompt};

use self::{devices::Target, plain::is_only_talk};
use super::{
    Run,
    general::{self, Filling},
};
use crate::{
    ContextRequest, Offer,
    policy::{self, Nature},
    script::{CallEnd, CallRequest, Flow, Script},
    text::closed,
};

pub(super) fn run(script: &mut Script, tool: DesktopTool) -> Run {
    let offers = script.context(ContextRequest { offers: true, ..Default::default() })?.offers;
    let mut order = Order::of(script.instruction());
    let place = devices::take_place(&mut order, &offers);
    if tool != DesktopTool::TypeText
        && let Some(name) = registered::named(&order, &offers)
    {
        return run_registered(script, name, &order, place.as_deref(), &offers);
    }
    let target = devices::choose(script, tool.name(), place.as_deref(), &offers)?;
    if let Some(arguments) = arguments::from_order(script, tool, &order)? {
        return call(script, &target, arguments, false);
    }
    let mut answer = ask(script, "missing", tool.question())?;
    let Some(instead) = plain_tool(&answer) else {
        return call_from_answer(script, &target, &answer, arguments::from_answer(tool, &order, &answer));
    };
    // The answer is an instruction of its own.
    let place = devices::take_place(&mut answer, &offers).or(place);
    let target = devices::choose(script, instead.name(), place.as_deref(), &offers)?;
    call_from_answer(script, &target, &answer, arguments::stated(instead, &answer))
}

/// Opens a page that a recorded result or a verified webhook named.
pub(super) fn open_url(script: &mut Script, url: &str) -> Run {
    let offers = script.context_at("devices", ContextRequest { offers: true, ..Default::default() })?.offers;
    let target = devices::choose(script, DesktopTool::OpenUrl.name(), None, &offers)?;
    call(script, &target, json!({ "url": url }), false)
}

/// The device with `tool` that the instruction names, or else the nearest.
pub(super) fn device_meant<'a>(script: &mut Script, tool: &str, offers: &'a [Offer]) -> Flow<&'a Offer> {
    let place = devices::take_place(&mut Order::of(script.instruction()), offers);
    Ok(devices::choose(script, tool, place.as_deref(), offers)?.offer)
}

/// Takes the turn over if the instruction is for a tool of another kind that a Connection registered.
pub(super) fn run_if_registered(script: &mut Script, offers: &[Offer]) -> Flow<()> {
    let mut order = Order::of(script.instruction());
    let place = devices::take_place(&mut order, offers);
    match registered::matching(script, &order, offers)? {
        Some(name) => run_registered(script, name, &order, place.as_deref(), offers).map(drop),
        None => Ok(()),
    }
}

fn run_registered(
    script: &mut Script,
    name: &str,
    order: &Order,
    place: Option<&str>,
    offers: &[Offer],
) -> Run {
    let target = devices::choose(script, name, place, offers)?;
    let mut filling = Filling::new(target.tool, order.without_ending(&order.text));
    filling.read(script, "arguments")?;
    filling.ask_for_the_rest(script, "missing")?;
    call(script, &target, filling.arguments(), false)
}

pub(super) fn ask(script: &mut Script, step: &str, question: &str) -> Flow<Order> {
    script.ask_for(step, question, Expects::Verbatim)?;
    script.answer(step).map_or_else(|| script.leave_it(), |answer| Ok(Order::of(answer)))
}

fn call_from_answer(script: &mut Script, target: &Target, answer: &Order, arguments: Option<Value>) -> Run {
    // Whatever is said next in the room would pass for a text or a command.
    let takes_any_words = matches!(
        DesktopTool::named(&target.tool.name),
        Some(DesktopTool::TypeText | DesktopTool::RunCommand)
    );
    match arguments {
        Some(arguments) => call(script, target, arguments, takes_any_words && answer.is_transcribed),
        None => script.fail("I didn't follow, so I did nothing. Say the whole instruction again."),
    }
}

fn call(script: &mut Script, target: &Target, arguments: Value, must_ask: bool) -> Run {
    let (name, known) = (&target.tool.name, DesktopTool::named(&target.tool.name));
    let action = report::action(name, &arguments);
    if let Err(cause) = general::check(&target.tool.input_schema, &arguments) {
        return script.fail(format!("I can't {action}: {}", closed(&cause)));
    }
    let nature = match known {
        None => Nature::Registered,
        Some(tool) if tool.only_reads() => Nature::Read,
        Some(_) if target.offer.asks_consent => Nature::WriteThatTheDeviceAsksFor,
        Some(_) => Nature::Write,
    };
    let doubt = target.unknown_place.as_ref().filter(|_| nature != Nature::Read);
    let warning = doubt.map(|place| format!("No device called {place} is connected. ")).unwrap_or_default();
    let question = format!("{warning}Shall I {action} on {}?", target.offer.link_id);
    let request = CallRequest {
        must_ask: must_ask || doubt.is_some(),
        ..CallRequest::new(&target.offer.server, name, arguments.clone(), nature, question)
    };
    match script.call("call", request)? {
        CallEnd::Ran(result) => report::conclude(script, target, &arguments, nature, &result),
        CallEnd::Declined(_) => script.leave_it(),
        CallEnd::Denied => script.fail(format!(
            "I didn't {action}. The settings deny {}; change that under [tools] in jarvis.toml.",
            policy::setting_name(name, nature)
        )),
    }
}
