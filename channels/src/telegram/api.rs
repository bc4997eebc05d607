//! The Bot API's methods.

use std::{fmt::Debug, time::Duration};

use frankenstein::{
    AsyncTelegramApi, Error,
    client_reqwest::Bot,
    methods::*,
    response::MethodResponse,
    types::{
        AllowedUpdate, BotCommand, ChatId, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions,
        MessageEntity, MessageEntityType, ReplyMarkup,
    },
};
use jarvis_protocol::MessageId;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::updates::{Me, address};
use crate::{
    Fault, Place, Post,
    hub::COMMANDS,
    incoming::{Receipt, buttons},
    markup::{Dialect, Span, Style},
    settings::{self, TelegramSettings},
    web,
};

const POLL_SECONDS: u32 = 30;
const DEADLINE: Duration = Duration::from_secs(45);
const TOAST_CHARS: usize = 200;
const WANTED: [AllowedUpdate; 4] = [
    AllowedUpdate::Message,
    AllowedUpdate::EditedMessage,
    AllowedUpdate::CallbackQuery,
    AllowedUpdate::MyChatMember,
];

#[derive(Clone)]
pub(super) struct Api {
    bot: Bot,
    token_env: String,
}

impl Api {
    pub fn new(settings: &TelegramSettings) -> Result<Self, Fault> {
        let token_env = settings.token_env.clone().unwrap_or_else(|| "TELEGRAM_BOT_TOKEN".into());
        let base = settings.url.as_deref().unwrap_or("https://api.telegram.org").trim_end_matches('/');
        let url = format!("{base}/bot{}", settings::token(&token_env, "@BotFather")?);
        Ok(Self { bot: Bot::builder().api_url(url).client(web::client(DEADLINE)?).build(), token_env })
    }

    pub async fn me(&self) -> Result<Me, Fault> {
        self.call("getMe", serde_json::Map::new()).await
    }

    /// The commands work without their menu.
    pub async fn offer_commands(&self) {
        let commands =
            COMMANDS.map(|(name, _, effect)| BotCommand::builder().command(name).description(effect).build());
        let _ = self
            .call::<Value>("setMyCommands", SetMyCommandsParams::builder().commands(commands.into()).build())
            .await;
    }

    pub async fn updates(&self, offset: Option<i64>) -> Result<Vec<Value>, Fault> {
        let wanted = GetUpdatesParams::builder()
            .maybe_offset(offset)
            .timeout(POLL_SECONDS)
            .allowed_updates(WANTED.into());
        self.call("getUpdates", wanted.build()).await
    }

    pub async fn delete_webhook(&self) -> Result<(), Fault> {
        self.call::<Value>("deleteWebhook", DeleteWebhookParams::builder().build()).await.map(drop)
    }

    /// With one connection, so that updates come in order.
    pub async fn set_webhook(&self, url: &str, secret: &str) -> Result<(), Fault> {
        let webhook = SetWebhookParams::builder().url(url).secret_token(secret).max_connections(1);
        match self.call::<Value>("setWebhook", webhook.allowed_updates(WANTED.into()).build()).await {
            Err(Fault::Refused(cause)) => {
                Err(Fault::SetUp(format!("{cause}; correct `webhook` under [channels.telegram]")))
            }
            outcome => outcome.map(drop),
        }
    }

    pub async fn send(&self, Post { place, spans, question, .. }: Post<'_>) -> Result<String, Fault> {
        let message = SendMessageParams::builder()
            .chat_id(chat(place))
            .maybe_message_thread_id(address(place).1)
            .text(Dialect::Telegram.write(spans))
            .entities(entities(spans))
            .link_preview_options(LinkPreviewOptions::DISABLED)
            .maybe_reply_markup(
                question.map(|question| ReplyMarkup::InlineKeyboardMarkup(keyboard(Some(question)))),
            );
        Ok(self.call::<Value>("sendMessage", message.build()).await?["message_id"].to_string())
    }

    pub async fn edit(
        &self,
        posted: &str,
        Post { place, spans, question, .. }: Post<'_>,
    ) -> Result<(), Fault> {
        let message = EditMessageTextParams::builder()
            .chat_id(chat(place))
            .maybe_message_id(posted.parse().ok())
            .text(Dialect::Telegram.write(spans))
            .entities(entities(spans))
            .link_preview_options(LinkPreviewOptions::DISABLED)
            .reply_markup(keyboard(question));
        match self.call::<Value>("editMessageText", message.build()).await {
            Err(Fault::Refused(cause)) if cause.contains("message is not modified") => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// A button spins until it is answered. The answer itself is committed whether or not this works.
    pub async fn acknowledge(&self, query: String, place: &Place, message: Option<i32>, receipt: Receipt) {
        let toast = match &receipt {
            Receipt::Note(note) => Some(note.replace('`', "").chars().take(TOAST_CHARS).collect::<String>()),
            Receipt::Taken | Receipt::Nothing => None,
        };
        let answer = AnswerCallbackQueryParams::builder().callback_query_id(query).maybe_text(toast);
        let _ = self.call::<Value>("answerCallbackQuery", answer.build()).await;
        if let (Receipt::Taken, Some(message)) = (receipt, message) {
            let bare = EditMessageReplyMarkupParams::builder().chat_id(chat(place)).message_id(message);
            let _ =
                self.call::<Value>("editMessageReplyMarkup", bare.reply_markup(keyboard(None)).build()).await;
        }
    }

    /// The library's own result types are not used, since they refuse an answer that lacks any of their fields.
    async fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        parameters: impl Serialize + Debug + Send,
    ) -> Result<T, Fault> {
        let answer = self.bot.request::<_, MethodResponse<T>>(method, Some(parameters)).await;
        answer.map(|answer| answer.result).map_err(|error| match error {
            Error::Api(refusal) => match refusal.error_code {
                401 | 404 => Fault::SetUp(format!(
                    "Telegram refused the token in {}; copy it again from @BotFather",
                    self.token_env
                )),
                409 => Fault::Passing(
                    "another program is taking this bot's updates; stop it, or make another bot".into(),
                ),
                429 => Fault::Wait(Duration::from_secs(
                    refusal.parameters.and_then(|more| more.retry_after).unwrap_or(5).into(),
                )),
                400..500 => Fault::Refused(refusal.description),
                _ => Fault::Passing(refusal.description),
            },
            Error::HttpReqwest(error) => {
                Fault::Passing(format!("cannot reach Telegram: {}", web::root_cause(&error)))
            }
            // The library's message quotes the whole answer.
            _ => Fault::Passing(format!("Telegram's answer to {method} is unreadable")),
        })
    }
}

fn chat(place: &Place) -> ChatId {
    let (chat, _) = address(place);
    chat.parse().map_or(ChatId::String(chat), ChatId::Integer)
}

fn keyboard(question: Option<MessageId>) -> InlineKeyboardMarkup {
    let button = |(label, data): (&str, String)| {
        InlineKeyboardButton::builder().text(label).callback_data(data).build()
    };
    let row = question.map(|question| buttons(question).map(button).into());
    InlineKeyboardMarkup::builder().inline_keyboard(Vec::from_iter(row)).build()
}

/// Places are counted in UTF-16 units, and one message has too few to overflow.
fn entities(spans: &[Span]) -> Vec<MessageEntity> {
    let mut end = 0;
    let entity = |span: &Span| {
        let (offset, length) = (end, Dialect::Telegram.write_one(span).encode_utf16().count() as u16);
        end += length;
        let (kind, language) = match &span.style {
            Style::Plain => return None,
            Style::Bold => (MessageEntityType::Bold, None),
            Style::Italic => (MessageEntityType::Italic, None),
            Style::Struck => (MessageEntityType::Strikethrough, None),
            Style::Code => (MessageEntityType::Code, None),
            Style::Block(language) => {
                (MessageEntityType::Pre, Some(language).filter(|name| !name.is_empty()))
            }
        };
        Some(
            MessageEntity::builder()
                .type_field(kind)
                .offset(offset)
                .length(length)
                .maybe_language(language)
                .build(),
        )
    };
    spans.iter().filter_map(entity).collect()
}
