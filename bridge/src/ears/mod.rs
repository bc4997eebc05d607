//! One source of sound. Its thread reads the device or the files, and cuts the speech into segments.

mod feed;
pub(crate) mod head_start;

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{
        Arc,
        mpsc::{self, Sender},
    },
    time::Duration,
};

use jarvis_audio::{HearingSettings, Reference, Timeline};
use jarvis_protocol::Track;
use jarvis_supervisor::Address;
use ort::environment::Environment;
use parking_lot::Mutex;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Status, audience::Audience, backlog::Queue, events::Reporter, floor::Floor, threads::Threads};

pub(crate) enum Msg {
    /// Ends speech that began before this time, without waiting for a pause.
    Flush(Duration),
    /// There is a new `Order`.
    Look,
}

impl ractor::Message for Msg {}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Order {
    pub duty: Duty,
    /// With none, the default.
    pub device: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Duty {
    #[default]
    Closed,
    /// For loopback, while Jarvis speaks: it only feeds the echo canceller.
    Cancel,
    /// For loopback: it is kept out of the microphone, and never transcribed.
    Guard,
    Hear,
}

/// The way to a device's Ears. They start closed. The order is no message, which a crash could lose.
#[derive(Clone, Default)]
pub(crate) struct EarsControl {
    pub address: Address<Msg>,
    order: watch::Sender<Order>,
}

impl EarsControl {
    /// Any change closes the device first, so that even the shortest mute drops what it covered.
    pub fn order(&self, order: Order) {
        if *self.order.borrow() != order {
            self.order.send_replace(order);
            self.address.send(Msg::Look);
        }
    }

    pub fn flush(&self, before: Duration) {
        self.address.send(Msg::Flush(before));
    }
}

#[derive(Clone)]
pub(crate) struct Arguments {
    pub source: Source,
    pub control: EarsControl,
    /// Loopback fills it, and the microphone takes it out of what it hears.
    pub played: Reference,
    pub audience: Audience,
    pub floor: Floor,
    pub timeline: Timeline,
    pub onnx: Environment,
    pub wake_front_end: PathBuf,
    pub settings: HearingSettings,
    pub queue: Queue,
    pub reporter: Reporter,
    pub threads: Threads,
}

pub(crate) struct State {
    requests: Sender<Msg>,
    _running: DropGuard,
}

#[derive(Clone)]
pub(crate) enum Source {
    Device(Track),
    /// Those not yet begun.
    Files(Arc<Mutex<VecDeque<PathBuf>>>),
}

impl Source {
    pub fn track(&self) -> Track {
        match self {
            Self::Device(track) => *track,
            Self::Files(_) => Track::Microphone,
        }
    }
}

pub(crate) struct Ears;

impl Actor for Ears {
    type Msg = Msg;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Msg>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let (requests, for_thread) = mpsc::channel();
        let stopped = CancellationToken::new();
        let state = State { requests, _running: stopped.clone().drop_guard() };
        arguments.threads.clone().spawn("ears", Some(myself.get_cell()), move || {
            if let Err(error) = feed::listen(&arguments, &for_thread, &stopped)
                && !stopped.is_cancelled()
            {
                arguments
                    .reporter
                    .status(Status::Trouble(format!("hearing failed, and starts again: {error:#}")));
                myself.kill();
            }
        })?;
        Ok(state)
    }

    async fn handle(
        &self,
        _: ActorRef<Msg>,
        message: Msg,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let _ = state.requests.send(message);
        Ok(())
    }
}
