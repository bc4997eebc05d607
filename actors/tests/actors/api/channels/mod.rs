//! The bots, between stand-ins for their platforms and a real gateway.

mod discord;
mod google_chat;
mod telegram;
mod voice;

use std::sync::Mutex;

use jarvis_channels::{Bot, Kind};
use tokio_util::task::AbortOnDropHandle;

use super::*;

/// A variable that is set in every test, and whose value can pass for a token.
const TOKEN_ENV: &str = "CARGO_PKG_LICENSE";

struct RunningBot {
    bot: Bot,
    task: AbortOnDropHandle<jarvis_channels::Fault>,
    told: Arc<Mutex<Vec<String>>>,
}

impl Served {
    fn run_bot(&self, kind: Kind, table: Value) -> RunningBot {
        let told = Arc::<Mutex<Vec<String>>>::default();
        let news = told.clone();
        let bot = Bot {
            kind,
            settings: serde_json::from_value(json!({ kind.connector_type(): table })).unwrap(),
            registry: self.registry(kind.connector_type()),
            wake_word: "Jarvis".into(),
            senses: Arc::new(|| Box::pin(async { Ok(voice::senses().await) })),
            tell: Arc::new(move |line| news.lock().unwrap().push(line)),
        };
        let running = bot.clone();
        RunningBot {
            bot,
            told,
            task: AbortOnDropHandle::new(tokio::spawn(async move { running.run().await })),
        }
    }

    async fn code_for(&self, member: Member) -> String {
        self.api_of(member).post::<LinkCode>("identities/code", &()).await.unwrap().code
    }

    async fn link(&self, kind: Kind, account: impl ToString, member: Member) {
        let code = self.code_for(member).await;
        self.registry(kind.connector_type()).link(&code, &account.to_string(), "A name").await.unwrap();
    }

    /// What people said in the Member's Sessions, oldest first.
    async fn said_to(&self, member: Member) -> Vec<Message> {
        let mut all = Vec::new();
        for session in self.store.sessions(member, None, 100).await.unwrap().iter().rev() {
            all.extend(self.store.messages(member, session.id, 0, 1000).await.unwrap());
        }
        all.retain(|message| message.role == Role::User);
        all
    }

    async fn lines(&self) -> Vec<String> {
        let line = |message: Message| {
            format!("{} {}: {}", message.level, message.speaker.unwrap_or_default(), message.text)
        };
        self.said_to(self.owner).await.into_iter().map(line).collect()
    }

    async fn has_heard(&self, part: &str) {
        eventually(part, async || self.lines().await.into_iter().find(|line| line.contains(part))).await;
    }
}

impl RunningBot {
    async fn tells(&self, part: &str) {
        eventually(part, async || self.told.lock().unwrap().iter().find(|line| line.contains(part)).cloned())
            .await;
    }

    async fn stop(self) {
        self.task.abort();
        let _ = self.task.await;
        self.bot.release().await;
    }

    async fn gives_up(self) -> String {
        tokio::time::timeout(jarvis_testkit::PATIENCE, self.task).await.unwrap().unwrap().to_string()
    }
}

fn replying(reply: &'static str) -> Setup {
    Setup::new().with_chat(move |_| Some(jarvis_testkit::Script::Text(reply.into())))
}

fn with_preview() -> Setup {
    let mut setup = replying("It is Paris.");
    setup.tickets.preview = true;
    setup
}

const TYPED_BUG: &str = "Create a ticket in project JX: the export button crashes on large invoices.";

fn free_address() -> std::net::SocketAddr {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}
