//! The tree that `inspect` shows. It is the whole process's, so each test has names of its own.

use std::time::Duration;

use jarvis_protocol::{ActorState, ActorView};
use jarvis_supervisor::{
    Address, Child, Restart, Supervisor, counted_message, inspect, restart, spawn_under,
};
use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot;

enum Job {
    Nothing,
    /// Sends itself this many messages, and then handles none until it is released.
    Stall(usize, oneshot::Receiver<()>),
    Hire,
    Fail,
}

counted_message!(Job);

/// The same jobs, in a message type that does nothing to be counted.
struct Plain(Job);

impl ractor::Message for Plain {}

struct Worker;

impl Actor for Worker {
    type Msg = Job;
    type State = ();
    type Arguments = bool;

    async fn pre_start(&self, _: ActorRef<Job>, can_start: bool) -> Result<(), ActorProcessingErr> {
        if can_start { Ok(()) } else { Err("no fuel".into()) }
    }

    async fn handle(&self, myself: ActorRef<Job>, job: Job, (): &mut ()) -> Result<(), ActorProcessingErr> {
        match job {
            Job::Nothing => {}
            Job::Stall(own, released) => {
                (0..own).for_each(|_| assert!(myself.send_message(Job::Nothing).is_ok()));
                released.await?;
            }
            Job::Hire => drop(spawn_under(myself.get_cell(), "Hand", PlainWorker, ()).await?),
            Job::Fail => return Err("out of paper".into()),
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<Job>,
        _: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        Ok(())
    }
}

struct PlainWorker;

impl Actor for PlainWorker {
    type Msg = Plain;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Plain>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        _: ActorRef<Plain>,
        Plain(job): Plain,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        if let Job::Stall(_, released) = job {
            released.await?;
        }
        Ok(())
    }
}

async fn worker(name: &str, can_start: bool) -> (Supervisor, Address<Job>) {
    let address = Address::default();
    let child = Child::new(name, Restart::OnFailure, &address, move || (Worker, can_start));
    (Supervisor::start(format!("Over {name}"), vec![child]).await.unwrap(), address)
}

fn find(name: &str) -> Option<ActorView> {
    inspect().into_iter().flat_map(|supervisor| supervisor.children).find(|actor| actor.name == name)
}

async fn until<T>(look: impl Fn() -> Option<T>) -> T {
    for _ in 0..12_000 {
        match look() {
            Some(found) => return found,
            None => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
    panic!("it never happened: {:#?}", inspect())
}

async fn once(name: &str, holds: impl Fn(&ActorView) -> bool) -> ActorView {
    until(|| find(name).filter(&holds)).await
}

#[tokio::test]
async fn backlog_counts_what_an_actor_sends_itself_and_what_others_send() {
    let (_supervisor, address) = worker("stalled", true).await;
    let (release, released) = oneshot::channel();
    address.send(Job::Stall(3, released));
    assert_eq!(once("stalled", |actor| actor.handled == 1).await.backlog, 3);
    address.send(Job::Nothing);
    assert_eq!(find("stalled").unwrap().backlog, 4);
    release.send(()).unwrap();
    assert_eq!(once("stalled", |actor| actor.handled == 5).await.backlog, 0);
}

#[tokio::test]
async fn an_actor_that_only_has_an_address_needs_do_nothing() {
    let (address, (release, released)) = (Address::default(), oneshot::channel());
    let child = Child::new("plain", Restart::OnFailure, &address, || (PlainWorker, ()));
    let _supervisor = Supervisor::start("Over plain", vec![child]).await.unwrap();
    for job in [Job::Stall(0, released), Job::Nothing, Job::Nothing] {
        address.send(Plain(job));
    }
    assert_eq!(once("plain", |actor| actor.handled == 1).await.backlog, 2);
    release.send(()).unwrap();
    assert_eq!(once("plain", |actor| actor.handled == 3).await.backlog, 0);
}

#[tokio::test]
async fn a_restart_keeps_the_counts_and_the_cause_but_not_the_lost_mailbox() {
    let (_supervisor, address) = worker("fragile", true).await;
    address.send(Job::Fail);
    let back =
        |restarts| move |actor: &ActorView| actor.restarts == restarts && actor.state == ActorState::Running;
    let first = once("fragile", back(1)).await;
    assert_eq!(first.last_failure.unwrap().cause, "out of paper");

    let (_never, released) = oneshot::channel();
    address.send(Job::Stall(2, released));
    once("fragile", |actor| actor.backlog == 2).await;
    assert!(restart("fragile"));
    let second = once("fragile", back(2)).await;
    assert_eq!((second.id, second.handled, second.backlog), (first.id, 2, 0));
    assert_eq!(second.last_failure.unwrap().cause, "killed");
    assert!(!restart("Over fragile") && !restart("nobody"));
}

#[tokio::test]
async fn a_waiting_child_shows_the_messages_held_for_it() {
    let (_supervisor, address) = worker("waiting", false).await;
    assert!(address.send(Job::Nothing) && address.send(Job::Nothing));
    let waiting = once("waiting", |actor| actor.state == ActorState::Restarting).await;
    assert_eq!((waiting.backlog, waiting.handled), (2, 0));
    assert!(!restart("waiting"));
}

#[tokio::test]
async fn an_actors_own_children_are_listed_while_they_run() {
    let (supervisor, address) = worker("employer", true).await;
    address.send(Job::Hire);
    address.send(Job::Hire);
    let hands = once("employer", |actor| actor.children.len() == 2).await.children;
    assert!(restart(&hands[0].name));
    let employer = once("employer", |actor| actor.children.len() == 1).await;
    assert_eq!((&employer.children[0].name, employer.restarts), (&hands[1].name, 0));

    supervisor.stop().await;
    until(|| inspect().iter().all(|supervisor| supervisor.name != "Over employer").then_some(())).await;
}

#[tokio::test]
async fn thousands_of_children_are_each_counted() {
    let addresses: Vec<Address<Job>> = (0..6000).map(|_| Address::default()).collect();
    let child = |(number, address)| {
        Child::new(format!("one of many {number}"), Restart::OnFailure, address, || (Worker, true))
    };
    let _supervisor =
        Supervisor::start("Crowd", addresses.iter().enumerate().map(child).collect()).await.unwrap();
    assert!(addresses.iter().all(|address| address.send(Job::Nothing)));
    let crowd = || inspect().into_iter().find(|supervisor| supervisor.name == "Crowd").unwrap().children;
    let is_done = |actor: &&ActorView| (actor.handled, actor.backlog) == (1, 0);
    until(|| (crowd().iter().filter(is_done).count() == addresses.len()).then_some(())).await;
    assert!(restart("one of many 5999"));
    once("one of many 5999", |actor| actor.restarts == 1).await;
}

#[tokio::test]
async fn a_child_that_was_given_up_on_stays_in_view() {
    let (_supervisor, address) = worker("hopeless", false).await;
    let failed = once("hopeless", |actor| actor.state == ActorState::Failed).await;
    assert_eq!((failed.restarts, address.send(Job::Nothing)), (10, false));
    assert!(failed.last_failure.unwrap().cause.contains("no fuel"));
}
