//! Questions that need a model of their own: one to escalate to, or one that sees.
//!
//! Such a model is sent the Member's one question, and never what was overheard, remembered or answered
//! before. It has no tools, and its reply is only ever shown.

mod escalating;
mod looking;
mod wording;

pub(super) use escalating::escalate_if_allowed;
use jarvis_protocol::{ModelRequest, Role};
pub(super) use looking::PNG_START;

use super::prompt::message;
use crate::{
    models::Model,
    script::{Flow, Script},
    text::estimated_tokens,
};

/// Takes the turn over if the instruction asks for another model, or about the screen.
pub(super) fn run_if_asked(script: &mut Script) -> Flow<()> {
    let request = script.request();
    if let Some(order) = wording::escalation(&request, &script.settings.models) {
        escalating::run(script, order)?;
    } else if wording::is_about_the_screen(&request) {
        script.agent = "desktop".into();
        match script.settings.models.that_sees(script.usual_model()) {
            Some(model) => looking::run(script, model, &request)?,
            None => looking::read(script, &request)?,
        };
    }
    Ok(())
}

/// `None` if the question leaves the model no room to answer.
fn prompt(script: &Script, model: Model, situation: &str, question: &str) -> Option<ModelRequest> {
    let (style, most) = match script.is_spoken() {
        true => ("Answer in at most four short spoken sentences.", 250),
        false => ("Answer directly.", 2000),
    };
    let system = format!(
        "You are Jarvis, an assistant for people who build software. {situation} In this reply you cannot \
         take actions. {style}"
    );
    let room = model.traits.context_tokens;
    let max_tokens = most.min(room / 4);
    (max_tokens + estimated_tokens(&system) + estimated_tokens(question) <= room).then(|| ModelRequest {
        messages: vec![message(Role::System, system), message(Role::User, question)],
        max_tokens: max_tokens as u32,
        model: Some(model.name.into()),
        ..Default::default()
    })
}
