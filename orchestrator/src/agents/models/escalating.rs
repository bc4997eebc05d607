//! Putting one question to the model that `[escalation]` names.

use jarvis_protocol::{ModelRequest, Outcome, Role};
use jiff::SignedDuration;

use super::{
    looking, prompt,
    wording::{self, Escalation},
};
use crate::{
    ContextRequest,
    agents::{Run, claims::honest},
    models::Model,
    reflex::reflex,
    script::{Flow, Script},
    text::{closed, without_wake_word},
};

const SITUATION: &str = "You are given one question, without the conversation before it.";
/// Not the chat Agent's step, under which a model that failed may have streamed half a reply.
const REPLY: &str = "escalation/reply";
/// An older question is hardly what "that" means, and must not leave by mistake.
const LATELY: SignedDuration = SignedDuration::from_mins(15);

pub(super) fn run(script: &mut Script, order: Escalation) -> Run {
    let Some(model) = script.settings.models.for_escalation() else {
        return script.fail(
            "I sent nothing, because escalation is off. To turn it on, name a model under [escalation] in \
             jarvis.toml.",
        );
    };
    if order.names_another_model {
        let name = model.name;
        return script
            .fail(format!("I sent nothing, because I may only escalate to {name}. Say \"ask {name}\"."));
    }
    let question = order.question.map_or_else(|| previous_question(script), Ok)?;
    if wording::is_about_the_screen(&question) {
        if !model.traits.sees {
            let name = model.name;
            return script.fail(format!(
                "I took no picture, because {name} is not set to see. If it can, add `sees = true` under \
                 [models.{name}] in jarvis.toml."
            ));
        }
        return looking::run(script, model, &question);
    }
    let Some(request) = prompt(script, model, SITUATION, &question) else {
        let name = model.name;
        return script.fail(format!(
            "That is too long for {name}. Send less, or raise `context_tokens` under [models.{name}]."
        ));
    };
    answer(script, model, format!("Asking {}.", model.described()), request)
}

/// Takes over a turn that the chat Agent's model could not answer, if the settings say so. `why` is a sentence's start.
pub(in crate::agents) fn escalate_if_allowed(script: &mut Script, why: &str) -> Flow<()> {
    let (models, question) = (&script.settings.models, script.request());
    if models.escalation.automatic
        && reflex(&question).is_none()
        && let Some(model) = models.for_escalation().filter(|model| model.name != script.usual_model().name)
        && let Some(request) = prompt(script, model, SITUATION, &question)
    {
        answer(script, model, format!("{why}, so I'm asking {}.", model.described()), request)?;
    }
    Ok(())
}

fn answer(script: &mut Script, model: Model, announcement: String, request: ModelRequest) -> Run {
    script.announce(model, announcement)?;
    match script.stream("escalation", request, REPLY)? {
        Ok(text) if text.trim().is_empty() => {
            script.fail(format!("I got an empty answer from {}. Try other words.", model.name))
        }
        Ok(text) => {
            script.say(REPLY, honest(&text))?;
            script.end(Outcome::Completed)
        }
        Err(cause) => script.fail(format!("I got no answer from {}. {}", model.name, closed(&cause))),
    }
}

fn previous_question(script: &mut Script) -> Flow<String> {
    let exchange = script
        .context(ContextRequest { exchange_lines: 20, own_lines_only: true, ..Default::default() })?
        .exchange;
    let now = script.instruction().time;
    let asked = exchange.iter().rev().filter(|line| line.role == Role::User);
    for line in asked.take_while(|line| now.duration_since(line.time) < LATELY) {
        let words = without_wake_word(&line.text);
        let question = match wording::escalation(&words, &script.settings.models) {
            Some(order) => order.question,
            None => Some(words).filter(|words| !words.is_empty() && reflex(words).is_none()),
        };
        if let Some(question) = question {
            script.rely_on([line.entry]);
            return Ok(question);
        }
    }
    script
        .fail("I sent nothing, because I have no recent question of yours. Say it again, with the question.")
}
