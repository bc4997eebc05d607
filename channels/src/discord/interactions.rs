//! Slash commands and buttons. Only the person who used one sees its answer.

use std::sync::Arc;

use serde_json::{Value, json};
use twilight_http::routing::Route;
use twilight_model::{
    application::interaction::{Interaction, InteractionData, application_command::CommandOptionValue},
    channel::{ChannelType, message::MessageFlags},
    http::interaction::InteractionResponseType::{DeferredChannelMessageWithSource, DeferredUpdateMessage},
    id::{Id, marker::ApplicationMarker},
};

use super::{Api, Calls, api::harmless, messages::SEEN, person};
use crate::{
    Fault, Hub, Place,
    hub::COMMANDS,
    incoming::{Incoming, Receipt, What},
    markup::{Dialect, spans, split},
    platform::persist,
};

const VOICE_COMMANDS: [(&str, &str, &str); 2] =
    [("join", "", "Listen and answer in your voice channel"), ("leave", "", "Leave the voice channel")];
const STRING_OPTION: u8 = 3;
const OFFER_TRIES: u32 = 5;

pub(super) async fn offer_commands(api: Arc<Api>, application: Id<ApplicationMarker>) {
    let command = |(name, argument, effect): (&str, &str, &str)| {
        let option = json!({ "type": STRING_OPTION, "name": argument, "description": format!("The {argument}"), "required": true });
        json!({ "name": name, "description": effect, "options": Vec::from_iter((!argument.is_empty()).then_some(option)) })
    };
    let commands = Value::from_iter(COMMANDS.into_iter().chain(VOICE_COMMANDS).map(command));
    let offer = || api.send(Route::SetGlobalCommands { application_id: application.get() }, commands.clone());
    if let Err(fault) = persist(OFFER_TRIES, offer).await {
        tracing::warn!("Discord did not take the slash commands: {fault}");
    }
}

pub(super) async fn answer(api: Arc<Api>, hub: Arc<Hub>, calls: Arc<Calls>, interaction: Interaction) {
    if let Some(incoming) = read(&interaction)
        && let Err(fault) = respond(&api, &hub, &calls, &interaction, &incoming).await
    {
        tracing::warn!("an interaction on Discord was not answered: {fault}");
    }
}

async fn respond(
    api: &Api,
    hub: &Hub,
    calls: &Calls,
    interaction: &Interaction,
    incoming: &Incoming,
) -> Result<(), Fault> {
    let (application_id, token) = (interaction.application_id.get(), interaction.token.as_str());
    let (Incoming { place, from, what, .. }, interaction_id) = (incoming, interaction.id.get());
    let is_press = matches!(what, What::Press { .. });
    // Discord waits three seconds for this, and then fifteen minutes for the rest.
    let deferral = match is_press {
        true => json!({ "type": DeferredUpdateMessage }),
        false => {
            json!({ "type": DeferredChannelMessageWithSource, "data": { "flags": MessageFlags::EPHEMERAL } })
        }
    };
    api.send(
        Route::InteractionCallback { interaction_id, interaction_token: token, with_response: false },
        deferral,
    )
    .await?;
    let receipt = match (what, interaction.guild_id) {
        (What::Command { name, .. }, Some(guild)) if name == "join" => {
            Ok(Receipt::Note(calls.join(guild, place, from).await))
        }
        (What::Command { name, .. }, Some(guild)) if name == "leave" => {
            Ok(Receipt::Note(calls.leave(guild, place, from).await))
        }
        _ => hub.receive(incoming).await,
    };
    if hub.knows(place) && hub.kept().get::<u64>(SEEN, &place.id).is_none() {
        let _ = hub.kept().set(SEEN, &place.id, interaction_id).await;
    }
    let original = Route::UpdateInteractionOriginal { application_id, interaction_token: token };
    let note = match receipt {
        Ok(Receipt::Taken) if is_press => return api.send(original, json!({ "components": [] })).await,
        Ok(Receipt::Note(note)) => note,
        Ok(Receipt::Taken | Receipt::Nothing) => "Wait a minute, and try again.".into(),
        Err(refusal) => format!("That did not work: {refusal}."),
    };
    let text = Dialect::Discord
        .write(&split(&spans(&note), Dialect::Discord).into_iter().next().unwrap_or_default());
    if is_press {
        let follow_up = Route::ExecuteWebhook {
            thread_id: None,
            token,
            wait: None,
            with_components: None,
            webhook_id: application_id,
        };
        return api.send(follow_up, harmless(text, MessageFlags::EPHEMERAL)).await;
    }
    api.send(original, harmless(text, MessageFlags::empty())).await
}

fn read(interaction: &Interaction) -> Option<Incoming> {
    let what = match interaction.data.as_ref()? {
        InteractionData::ApplicationCommand(command) => {
            let argument = match command.options.first().map(|option| &option.value) {
                Some(CommandOptionValue::String(text)) => text.trim().into(),
                _ => String::new(),
            };
            What::Command { name: command.name.clone(), argument, is_addressed: true }
        }
        InteractionData::MessageComponent(button) => What::Press { data: button.custom_id.clone() },
        _ => return None,
    };
    let channel = interaction.channel.as_ref()?;
    Some(Incoming {
        id: interaction.id.to_string(),
        place: Place { id: channel.id.to_string(), is_private: channel.kind == ChannelType::Private },
        from: person(
            interaction.author()?,
            interaction.member.as_ref().and_then(|member| member.nick.as_deref()),
        )?,
        what,
    })
}
