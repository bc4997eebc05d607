//! `jarvis sessions`: history, read from the database alone, and changes of status.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use jarvis_orchestrator::{DEFAULT_MODEL, State};
use jarvis_protocol::*;
use jarvis_store::Store;
use jiff::{ZonedDateTime, tz::TimeZone};
use serde_json::json;

use super::ask::exchange;
use crate::{
    context::Context,
    printer::{self, Printer, Style},
};

const PAGE: u64 = 500;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List Sessions, newest first
    List,
    /// Show a Session's Messages
    Show(Which),
    /// Go through a Session's journal step by step. It calls no model and no tool
    Replay(Which),
    /// Let other Members into a Session. What was said before stays yours
    Share {
        /// From `sessions list`
        id: SessionId,
        #[arg(required = true, value_name = "USERNAME")]
        users: Vec<String>,
        /// Put them out instead
        #[arg(long)]
        remove: bool,
    },
    /// Stop recording and answering in a Session, until it is resumed
    Pause(Which),
    /// Let a paused Session go on
    Resume(Which),
    /// End a Session for good. Its history stays
    End(Which),
}

#[derive(clap::Args)]
pub struct Which {
    /// From `sessions list`. By default, the private Session last used
    id: Option<SessionId>,
}

struct History {
    store: Store,
    member: Option<Member>,
    time_zone: TimeZone,
    json: bool,
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let settings = context.settings()?;
    let store = context.open_store(&settings).await?;
    let member = store.owner().await?;
    let preferences = match member {
        Some(owner) => store.user(owner.user).await?.preferences,
        None => Preferences::default(),
    };
    let history = History {
        member,
        store,
        time_zone: settings.preferring(preferences).time_zone()?,
        json: context.json,
    };
    let (which, status) = match command {
        Command::List => return history.list().await,
        Command::Show(which) => return history.show(which).await,
        Command::Replay(which) => return history.replay(which).await,
        Command::Share { id, users, remove } => return history.share(id, &users, remove).await,
        Command::Pause(which) => (which, SessionStatus::Paused),
        Command::Resume(which) => (which, SessionStatus::Active),
        Command::End(which) => (which, SessionStatus::Ended),
    };
    let id = history.find(which).await?.1.id;
    exchange(context, Join::Session(id), ClientEvent::SetStatus { status }).await?;
    history.print(&json!({ "id": id, "status": status }), || format!("Session {id} is {status}."))
}

/// A shared one must be named, so that nothing is said before others by mistake.
pub async fn last_used(store: &Store, member: Member) -> Result<Option<Session>> {
    let private =
        all(store, Some(member)).await?.into_iter().filter(|session| session.shared_after.is_none());
    Ok(private.max_by_key(|session| session.updated_at))
}

async fn all(store: &Store, member: Option<Member>) -> Result<Vec<Session>> {
    let mut all: Vec<Session> = Vec::new();
    while let Some(member) = member {
        let page = store.sessions(member, all.last().map(|session| session.id), PAGE).await?;
        if page.is_empty() {
            break;
        }
        all.extend(page);
    }
    Ok(all)
}

impl History {
    fn print(&self, value: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        Ok(if self.json { printer::json_line(value) } else { printer::line(&text()) }?)
    }

    fn local(&self, time: Timestamp, format: &str) -> String {
        ZonedDateTime::new(time, self.time_zone.clone()).strftime(format).to_string()
    }

    async fn find(&self, Which { id }: Which) -> Result<(Member, Session)> {
        const NONE: &str = "there is no Session yet; `jarvis ask`, `chat`, `listen` or `up` starts one";
        let member = self.member.context(NONE)?;
        let session = match id {
            Some(id) => {
                self.store.session(member, id).await.with_context(|| format!("cannot open Session {id}"))?
            }
            None => last_used(&self.store, member).await?.context(NONE)?,
        };
        Ok((member, session))
    }

    async fn share(&self, id: SessionId, usernames: &[String], remove: bool) -> Result<()> {
        let ((member, _), mut sharing) = (self.find(Which { id: Some(id) }).await?, Sharing::default());
        for username in usernames {
            let user = super::user::find_user(&self.store, Some(username), member).await?;
            if remove { &mut sharing.remove } else { &mut sharing.add }.push(user);
        }
        self.store.share_session(member, id, &sharing).await?;
        let mut names = Vec::new();
        for user in self.store.participants(member, id).await? {
            names.push(self.store.user(user).await?.username);
        }
        self.print(&json!({ "id": id, "participants": names }), || {
            format!("In Session {id}: {}.", names.join(", "))
        })
    }

    async fn list(&self) -> Result<()> {
        let all = all(&self.store, self.member).await?;
        if all.is_empty() {
            eprintln!("There is no Session yet.");
        }
        all.iter().try_for_each(|session| {
            let Session { id, kind, status, updated_at, .. } = session;
            self.print(session, || {
                let shared = if session.shared_after.is_some() { "  shared" } else { "" };
                format!(
                    "{id}  {kind:<10}  {status:<6}  last used {}{shared}",
                    self.local(*updated_at, "%F %H:%M")
                )
            })
        })
    }

    async fn show(&self, which: Which) -> Result<()> {
        let (member, session) = self.find(which).await?;
        let mut printer = Printer::new(Style::Transcript(self.time_zone.clone()).unless_json(self.json));
        let (mut cursor, mut day) = (0, String::new());
        loop {
            let page = self.store.messages(member, session.id, cursor, PAGE).await?;
            let Some(last) = page.last() else { return Ok(()) };
            cursor = last.seq;
            for message in &page {
                if !self.json && std::mem::replace(&mut day, self.local(message.time, "%A %F")) != day {
                    printer::line(&day)?;
                }
                printer.message(message, false)?;
            }
        }
    }

    async fn replay(&self, which: Which) -> Result<()> {
        let (member, session) = self.find(which).await?;
        let mut state = State::settled_at(&Session { status: SessionStatus::Active, ..session }, 0);
        let mut used: BTreeMap<Option<String>, (u64, u64)> = BTreeMap::new();
        loop {
            let entries = self.store.journal(member.workspace, session.id, state.last_seq(), PAGE).await?;
            if entries.is_empty() {
                break;
            }
            for entry in &entries {
                state.apply(entry);
                if let Fact::ModelReplied { model, tokens: Some(tokens), .. } = &entry.fact {
                    let (input, output) = used.entry(model.clone()).or_default();
                    *input += u64::from(tokens.input);
                    *output += u64::from(tokens.output);
                }
                self.print(entry, || {
                    format!("{:>5}  {}  {}", entry.seq, self.local(entry.time, "%T%.3f"), describe(entry))
                })?;
            }
        }
        let work = match state.open_questions().next() {
            Some((_, question)) => format!("waits for an answer to: {}", question.text),
            None if state.is_settled() => "has nothing in progress".into(),
            None => "has a turn in progress".into(),
        };
        eprintln!("After {} entries the Session is {} and {work}", state.last_seq(), state.status());
        for (model, (input, output)) in used {
            let model = model.as_deref().unwrap_or(DEFAULT_MODEL);
            eprintln!("The replies of the language model `{model}` used {input} tokens in and {output} out");
        }
        Ok(())
    }
}

/// The fact's name, its fields other than ids, and the start of its text.
fn describe(entry: &Entry) -> String {
    const SHOWN_CHARS: usize = 200;
    let fact = json!(entry.fact);
    let fields =
        ["fact", "step", "tool", "status", "outcome"].iter().filter_map(|field| fact[field].as_str());
    let said = entry.message.as_ref().map(|message| format!("{}: {:?}", message.level, message.text));
    let text = entry.content.as_ref().map(ToString::to_string).or(said).unwrap_or_default();
    let ellipsis = if text.chars().count() > SHOWN_CHARS { "…" } else { "" };
    let model = fact["model"].as_str().map(|name| format!(" by {name}")).unwrap_or_default();
    let tokens = match entry.fact {
        Fact::ModelReplied { tokens: Some(TokenUse { input, output }), .. } => {
            format!(" ({input} tokens in, {output} out)")
        }
        _ => String::new(),
    };
    format!("{}{model}{tokens}  {text:.SHOWN_CHARS$}{ellipsis}", fields.collect::<Vec<_>>().join(" "))
}
