//! Runs the view on the terminal: keys in, readings of the Core in, orders out.

use std::{io, time::Duration};

use anyhow::{Context as _, Result};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use jarvis_protocol::{ErrorCode, Refusal, Seq, SessionId};
use jiff::tz::TimeZone;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use tokio::{sync::mpsc, time::sleep};

use super::{
    Admin,
    view::{Action, Reading, View},
};
use crate::terminal::Signals;

const TREE_EVERY: Duration = Duration::from_secs(1);
const STEPS_EVERY: Duration = Duration::from_millis(300);

pub async fn watch(admin: &Admin, session: Option<SessionId>, zone: TimeZone) -> Result<()> {
    let mut view = View::new(zone);
    if let Some(session) = session {
        view.follow(session);
    }
    // A wrong address, password or id is reported plainly, before the screen is taken over.
    view.show(read(admin, view.wanted(), Duration::ZERO).await?);

    let mut signals = Signals::catch()?;
    let _restored = Restored;
    // This also restores the terminal before a panic is printed.
    let mut terminal = ratatui::try_init().context("cannot use this terminal; try --json")?;
    let (mut events, mut orders) = (terminal_events(), FuturesUnordered::new());
    let mut reading = read(admin, view.wanted(), Duration::ZERO);
    loop {
        if events.is_empty() {
            terminal.draw(|frame| view.draw(frame))?;
        }
        tokio::select! {
            event = events.recv() => {
                let Event::Key(key) = event.context("the terminal has closed")?? else { continue };
                let wanted = view.wanted();
                match (key.kind != KeyEventKind::Release).then(|| view.press(key)).flatten() {
                    Some(Action::Quit) => return Ok(()),
                    Some(Action::Give(order)) => orders.push(async move { (admin.give(&order).await, order) }),
                    None => {}
                }
                if view.wanted() != wanted {
                    reading = read(admin, view.wanted(), Duration::ZERO);
                }
            }
            read_now = &mut reading => {
                let pause = match &read_now {
                    Ok(Reading::Steps(page)) if page.next.is_some() => Duration::ZERO,
                    Ok(Reading::Steps(_)) => STEPS_EVERY,
                    _ => TREE_EVERY,
                };
                match read_now {
                    Ok(reading) => view.show(reading),
                    // Trying a refused password again and again would lock its User out.
                    Err(refusal) if refusal.code == ErrorCode::Unauthorized => return Err(refusal.into()),
                    Err(refusal) => view.lose_touch(refusal),
                }
                reading = read(admin, view.wanted(), pause);
            }
            Some((outcome, order)) = orders.next() => view.report(&order, outcome),
            () = signals.next() => return Ok(()),
        }
    }
}

fn read(
    admin: &Admin,
    wanted: Option<(SessionId, Option<Seq>)>,
    pause: Duration,
) -> BoxFuture<'_, Result<Reading, Refusal>> {
    async move {
        sleep(pause).await;
        match wanted {
            None => admin.snapshot().await.map(Reading::Tree),
            Some((session, None)) => admin.latest_steps(session).await.map(Reading::Steps),
            Some((session, Some(after))) => admin.steps(session, after).await.map(Reading::Steps),
        }
    }
    .boxed()
}

struct Restored;

impl Drop for Restored {
    fn drop(&mut self) {
        // A terminal that has gone needs no restoring.
        let _ = ratatui::try_restore();
    }
}

/// Read on a thread of its own, which ends with the process.
fn terminal_events() -> mpsc::Receiver<io::Result<Event>> {
    let (sender, events) = mpsc::channel(64);
    std::thread::spawn(move || while sender.blocking_send(event::read()).is_ok() {});
    events
}
