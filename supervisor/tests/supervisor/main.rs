//! Restarting, giving up, and delivery across restarts.

mod inspection;

use std::time::Duration;

use jarvis_supervisor::{Address, Child, Restart, Supervisor};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

enum Msg {
    Say(&'static str),
    Panic,
    Stop,
}

impl ractor::Message for Msg {}

struct Probe;

impl Actor for Probe {
    type Msg = Msg;
    type State = UnboundedSender<&'static str>;
    type Arguments = (UnboundedSender<&'static str>, bool);

    async fn pre_start(
        &self,
        _: ActorRef<Msg>,
        (log, can_start): Self::Arguments,
    ) -> Result<Self::State, ActorProcessingErr> {
        log.send("started")?;
        assert!(can_start, "told not to start");
        Ok(log)
    }

    async fn handle(
        &self,
        myself: ActorRef<Msg>,
        message: Msg,
        log: &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        match message {
            Msg::Say(word) => log.send(word)?,
            Msg::Panic => panic!("told to"),
            Msg::Stop => myself.stop(None),
        }
        Ok(())
    }
}

/// The log ends when the supervisor lets go of the child.
fn probe(
    supervisor: &Supervisor,
    restart: Restart,
    failed_starts: usize,
) -> (Address<Msg>, UnboundedReceiver<&'static str>) {
    let (address, (log, lines)) = (Address::default(), unbounded_channel());
    let starts = std::sync::atomic::AtomicUsize::new(0);
    let make = move || {
        (Probe, (log.clone(), starts.fetch_add(1, std::sync::atomic::Ordering::SeqCst) >= failed_starts))
    };
    supervisor.add(Child::new("probe", restart, &address, make));
    (address, lines)
}

async fn next(lines: &mut UnboundedReceiver<&'static str>) -> Option<&'static str> {
    tokio::time::timeout(Duration::from_secs(60), lines.recv()).await.expect("the actor went quiet")
}

#[tokio::test]
async fn a_panic_or_kill_restarts_that_child_and_no_other() {
    let supervisor = Supervisor::start("Probes", Vec::new()).await.unwrap();
    let (failing, mut failing_log) = probe(&supervisor, Restart::OnFailure, 0);
    let (other, mut other_log) = probe(&supervisor, Restart::OnFailure, 0);
    failing.send(Msg::Panic);
    assert_eq!([next(&mut failing_log).await, next(&mut failing_log).await], [Some("started"); 2]);
    failing.send(Msg::Say("back"));
    assert_eq!(next(&mut failing_log).await, Some("back"));
    failing.kill();
    assert_eq!(next(&mut failing_log).await, Some("started"));
    other.send(Msg::Say("undisturbed"));
    assert_eq!(
        [next(&mut other_log).await, next(&mut other_log).await],
        [Some("started"), Some("undisturbed")]
    );
}

#[tokio::test]
async fn messages_wait_in_order_for_a_child_that_cannot_start_yet() {
    let supervisor = Supervisor::start("Probes", Vec::new()).await.unwrap();
    let (address, mut log) = probe(&supervisor, Restart::OnFailure, 2);
    assert!(address.send(Msg::Say("first")) && address.send(Msg::Say("second")));
    for expected in ["started", "started", "started", "first", "second"] {
        assert_eq!(next(&mut log).await, Some(expected));
    }
}

#[tokio::test]
async fn stopping_is_final_unless_the_child_always_restarts() {
    let supervisor = Supervisor::start("Probes", Vec::new()).await.unwrap();
    for (restart, after) in [(Restart::OnFailure, None), (Restart::Always, Some("started"))] {
        let (address, mut log) = probe(&supervisor, restart, 0);
        address.send(Msg::Stop);
        assert_eq!([next(&mut log).await, next(&mut log).await], [Some("started"), after]);
    }
}

#[tokio::test]
async fn a_stopped_supervisor_lets_go_of_its_children() {
    let supervisor = Supervisor::start("Probes", Vec::new()).await.unwrap();
    let (address, mut log) = probe(&supervisor, Restart::Always, 0);
    address.send(Msg::Say("running"));
    assert_eq!([next(&mut log).await, next(&mut log).await], [Some("started"), Some("running")]);
    supervisor.stop().await;
    assert_eq!(next(&mut log).await, None);
}
