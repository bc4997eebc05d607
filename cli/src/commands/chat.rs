//! `jarvis chat`: a typed conversation.

use anyhow::{Result, ensure};
use jarvis_protocol::{ClientEvent, Join, SessionId, SessionType, capability};

use crate::{
    context::Context,
    host::Host,
    printer::{Printer, Style},
    terminal::{Keyboard, Signals, Terminal},
};

#[derive(clap::Args)]
pub struct SessionChoice {
    /// Continue this Session, instead of the latest CHAT one
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// Start a new Session
    #[arg(long, conflicts_with = "session")]
    new: bool,
    /// Use a COPILOT Session, in which a Bridge adds its active window to each turn
    #[arg(long, conflicts_with = "session")]
    copilot: bool,
}

impl SessionChoice {
    pub fn join(&self) -> Join {
        let kind = if self.copilot { SessionType::Copilot } else { SessionType::Chat };
        self.session.map_or(if self.new { Join::New(kind) } else { Join::Latest(kind) }, Join::Session)
    }
}

pub async fn run(choice: SessionChoice, context: &Context) -> Result<()> {
    let host = Host::reach(context, &context.settings()?).await?;
    let ended = converse(&host, choice.join(), context.json).await;
    host.stop().await;
    ended
}

async fn converse(host: &Host, join: Join, json: bool) -> Result<()> {
    let (mut terminal, question) = Terminal::join(
        host.dialer(),
        join,
        &[capability::TEXT],
        Printer::new(Style::Replies.unless_json(json)),
    )
    .await?;
    let (mut keyboard, mut signals) = (Keyboard::open(), Signals::catch()?);
    if keyboard.is_person {
        host.warm_up().await;
        eprintln!("Type to Jarvis. Ctrl-C stops a reply. Also: /pause, /resume, /end, /quit.");
    }
    question.into_iter().for_each(|question| eprintln!("Still open: {}", question.text));
    let (mut has_input, mut failures) = (true, Vec::new());
    while has_input || terminal.is_waiting() {
        if keyboard.is_person && !terminal.is_waiting() {
            eprint!("> ");
        }
        // A piped line waits its turn, since it may answer a question that has not been asked yet.
        let may_read = has_input && (keyboard.is_person || !terminal.is_waiting());
        tokio::select! {
            line = keyboard.line(), if may_read => match line.map(|line| terminal.send_line(&line)) {
                Some(Ok(())) => {}
                Some(Err(refusal)) => {
                    eprintln!("Refused: {refusal}");
                    failures.push(refusal.to_string());
                }
                None => has_input = false,
            },
            settled = terminal.next() => {
                let settled = settled?;
                settled.note().into_iter().for_each(|note| eprintln!("{note}"));
                failures.extend(settled.failure());
            }
            () = signals.next() => {
                has_input &= keyboard.is_person && terminal.is_waiting();
                if terminal.is_waiting() {
                    terminal.send(ClientEvent::Cancel)?;
                }
            }
        }
    }
    // A person has seen each failure and gone on. A script has only the exit status.
    ensure!(keyboard.is_person || failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}
