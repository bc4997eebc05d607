//! From each track's transcripts to inputs for the Core: their level, their order and their time.

use std::{collections::VecDeque, time::Duration};

use jarvis_audio::{Attention, AttentionState, HearingSettings, Timeline, Transcript, Utterance, WakeScore};
use jarvis_protocol::{Capture, Input, Level, LinkType, MessageId, Timestamp, Track};

use crate::{
    Calendar, OwnVoice,
    ears::EarsControl,
    far_side::FarSide,
    transcriber::{Heard, Unread},
};

/// Nothing tells the voices of a call apart, so none is given a name. The microphone's lines are the User's.
const FAR_SIDE: &str = "Others";
/// Speech that began this shortly before push-to-talk belongs to it.
const EARLY_START: Duration = Duration::from_millis(500);
/// The least by which one line of a file follows another.
const MOMENT: Duration = Duration::from_millis(1);

pub(crate) struct Tracks {
    settings: HearingSettings,
    device: String,
    /// `None` for files, whose time is their own.
    live: Option<Timeline>,
    calendar: Calendar,
    /// False with no Ears, and after the last file.
    can_hear: bool,
    microphone: TrackState,
    loopback: TrackState,
    microphone_ears: Option<EarsControl>,
    loopback_ears: Option<EarsControl>,
    far_side: FarSide,
    pub own_voice: OwnVoice,
    is_call: bool,
    /// Whether speech has begun at the microphone since its last words.
    is_going_on: bool,
    /// When the replies now being spoken began.
    replying_since: Option<Duration>,
    /// A file's transcripts wait here while the Core is busy with an instruction.
    unread: Unread,
    /// For files: no line is dated before this.
    earliest: Timestamp,
    files_ended: bool,
}

struct TrackState {
    attention: Attention,
    settled: Duration,
    deaf: bool,
    preview: String,
    ready: VecDeque<Utterance>,
}

pub(crate) enum Step {
    /// The user has spoken over a reply. The words follow as an input.
    Interrupt,
    Send(Input),
}

impl Tracks {
    pub fn new(
        settings: &HearingSettings,
        device: String,
        live: Option<Timeline>,
        unread: Unread,
        microphone_ears: Option<EarsControl>,
        loopback_ears: Option<EarsControl>,
    ) -> Self {
        let state = |track| TrackState {
            attention: Attention::new(track, settings),
            settled: Duration::ZERO,
            deaf: true,
            preview: String::new(),
            ready: VecDeque::new(),
        };
        Self {
            settings: settings.clone(),
            device,
            live,
            calendar: Calendar::new(live.map_or(Duration::ZERO, Timeline::now), Timestamp::now()),
            can_hear: true,
            microphone: state(Track::Microphone),
            loopback: state(Track::Loopback),
            microphone_ears,
            loopback_ears,
            far_side: FarSide::default(),
            own_voice: OwnVoice::default(),
            is_call: false,
            is_going_on: false,
            replying_since: None,
            unread,
            earliest: Timestamp::now(),
            files_ended: false,
        }
    }

    /// For a Bridge with no Ears.
    pub fn none(timeline: Timeline) -> Self {
        let nothing = std::sync::mpsc::channel().1;
        Self {
            can_hear: false,
            ..Self::new(&HearingSettings::default(), String::new(), Some(timeline), nothing, None, None)
        }
    }

    /// Call it every second or so, so that a sleep is noticed near its place.
    pub fn read_clock(&mut self) {
        if let Some(timeline) = self.live {
            self.calendar.advance(timeline.now(), Timestamp::now());
        }
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    pub fn is_listening(&self) -> bool {
        self.can_hear && self.microphone.attention.state() == AttentionState::Listening
    }

    /// Whether the files have ended and nothing is left to send. True only once.
    pub fn take_end(&mut self) -> bool {
        self.microphone.ready.is_empty() && std::mem::take(&mut self.files_ended)
    }

    pub fn set_call(&mut self, is_call: bool) {
        self.is_call = is_call;
        self.microphone.attention.set_always_conversation(is_call);
    }

    pub fn replying(&mut self) {
        let now = self.now();
        self.replying_since.get_or_insert(now);
    }

    /// Opens the conversation window. In a file, a reply takes no time.
    pub fn replied(&mut self) {
        self.replying_since = None;
        self.earliest = self.earliest.max(Timestamp::now());
        let now = self.now();
        self.microphone.attention.replied(now);
    }

    pub fn is_replying(&self) -> bool {
        self.replying_since.is_some()
    }

    pub fn replying_since(&self) -> Option<Duration> {
        self.replying_since
    }

    /// All speech at the microphone that began before this has been read.
    pub fn heard_until(&self) -> Duration {
        self.microphone.settled
    }

    pub fn waits_for_loopback(&self) -> bool {
        self.far_side.is_holding()
    }

    /// What the user will have said, if they say no more.
    pub fn guess(&self) -> Option<&Utterance> {
        self.microphone.attention.likely_next().filter(|_| self.is_live() && !self.is_going_on)
    }

    /// What came before the press, and what follows the release, are other utterances.
    pub fn push_to_talk(&mut self, held: bool) {
        let now = self.now();
        self.microphone.attention.push_to_talk(held, now);
        let cut = if held { now.saturating_sub(EARLY_START) } else { now };
        self.microphone_ears.iter().for_each(|ears| ears.flush(cut));
    }

    /// The words of a track that are not yet an input.
    pub fn partial(&self, track: Track) -> String {
        let state = if track == Track::Microphone { &self.microphone } else { &self.loopback };
        let words = state.attention.held_text().chain([state.preview.as_str()]);
        words.filter(|words| !words.is_empty()).collect::<Vec<_>>().join(" ")
    }

    pub fn next_step(&mut self) -> Option<Step> {
        loop {
            if let Some(utterance) =
                self.loopback.ready.pop_front().or_else(|| self.microphone.ready.pop_front())
            {
                return Some(Step::Send(self.input(utterance)));
            }
            let settled = (!self.loopback.deaf).then_some(self.loopback.settled);
            let interrupts = match self.far_side.release(settled, self.now()) {
                Some(heard) => self.read(Track::Microphone, heard),
                None => match self.unread.try_recv().ok()? {
                    (Track::Loopback, heard) => self.read(Track::Loopback, heard),
                    (Track::Microphone, heard) => {
                        self.hold_for_loopback(heard);
                        false
                    }
                },
            };
            if interrupts {
                return Some(Step::Interrupt);
            }
        }
    }

    /// Overheard words wait for the far side to pause. Words for Jarvis cut it short.
    fn hold_for_loopback(&mut self, heard: Heard) {
        if let (Heard::Words { transcript, .. }, Some(ears)) = (&heard, &self.loopback_ears)
            && !self.loopback.deaf
            && !transcript.text.is_empty()
            && (self.far_side.is_urgent
                || self.is_listening()
                || self.is_replying()
                || self.claims_attention(transcript.clone()))
        {
            ears.flush(transcript.end);
            self.far_side.is_urgent = true;
        }
        self.far_side.hold(heard, self.now());
    }

    /// Returns whether it interrupts a reply.
    fn read(&mut self, track: Track, heard: Heard) -> bool {
        let is_replying = self.is_replying();
        if track == Track::Microphone && matches!(heard, Heard::Began | Heard::Words { .. }) {
            self.is_going_on = matches!(heard, Heard::Began);
        }
        let state = self.state(track);
        if !matches!(heard, Heard::Settled(_) | Heard::Began) {
            state.preview.clear();
        }
        match heard {
            Heard::Began => {}
            // It would be Jarvis's own voice.
            Heard::Preview(_) if is_replying => {}
            Heard::Preview(text) => state.preview = text,
            Heard::Words { transcript, place: _place } => {
                state.settled = transcript.end;
                return self.read_words(track, transcript);
            }
            Heard::Voice(time) => {
                state.settled = time.end;
                self.far_side.sounded(time);
            }
            Heard::Settled(until) | Heard::Deaf(until) => {
                (state.settled, state.deaf) = (until, matches!(heard, Heard::Deaf(_)));
                state.ready.extend(state.attention.advance(until));
            }
            Heard::End => {
                state.ready.extend(state.attention.flush());
                (self.files_ended, self.can_hear) = (true, false);
            }
        }
        false
    }

    fn read_words(&mut self, track: Track, mut heard: Transcript) -> bool {
        if track == Track::Loopback {
            self.far_side.said(&heard);
        } else if !heard.text.is_empty() {
            // The key vouches for the user, and during a reply the voice on loopback is Jarvis's own.
            let is_trusted =
                self.microphone.attention.is_pushed(heard.start..heard.end) || self.is_replying();
            if !is_trusted && self.far_side.may_be_echo(heard.start..heard.end) {
                return false;
            }
            let Some(own) = self.far_side.remove_from(heard) else { return false };
            heard = own;
        }
        let mut transcript = heard.clone();
        let (mut claims_reply, mut interrupts) = (false, false);
        if self.is_live() {
            // The wake word's score may be of Jarvis saying its own name, so it counts only for the whole.
            let part = |text: &str| Transcript {
                text: text.to_owned(),
                wake: if text == heard.text { heard.wake } else { WakeScore::default() },
                ..heard
            };
            let claims = |text: &str| track == Track::Microphone && self.claims_attention(part(text));
            let Some(others) = self.own_voice.remove_from(&heard.text, heard.start..heard.end, track, claims)
            else {
                return false;
            };
            let during_reply = self.replying_since.is_some_and(|since| heard.end > since);
            claims_reply = (others.over_reply || during_reply) && claims(&others.text);
            interrupts = claims_reply && during_reply;
            transcript = Transcript { start: others.time.start, ..part(&others.text) };
        }
        let is_call = self.is_call;
        let state = self.state(track);
        state.attention.set_always_conversation(is_call || claims_reply);
        state.ready.extend(state.attention.heard(transcript));
        state.attention.set_always_conversation(is_call);
        interrupts
    }

    /// Whether the words name Jarvis, or are an answer such as "stop" or "yes".
    fn claims_attention(&self, transcript: Transcript) -> bool {
        let mut attention = Attention::new(Track::Microphone, &self.settings);
        attention.set_always_conversation(true);
        let utterances = [attention.heard(transcript), attention.flush()].concat();
        utterances.iter().any(|utterance| utterance.level == Level::Instruction || utterance.is_answer())
    }

    fn input(&mut self, Utterance { text, level, track, start, end }: Utterance) -> Input {
        let now = Timestamp::now();
        let before_now = |time: Duration| now.saturating_sub(time).unwrap_or(now);
        let length = end.saturating_sub(start);
        let (start, end) = match self.live {
            Some(_) => {
                self.read_clock();
                let start = self.calendar.date(start);
                (start, start.saturating_add(length).unwrap_or(start))
            }
            // Files run ahead of the clock. Only by dating a line when it is heard does it fall after
            // all that came before, replies included, and before all that follows.
            None => {
                let start = before_now(length).max(self.earliest.saturating_add(MOMENT).unwrap_or(now));
                self.earliest = now.max(start);
                (start, self.earliest)
            }
        };
        let capture = Capture { device: self.device.clone(), track, start, end };
        Input {
            id: MessageId::generate(),
            text,
            level,
            link_type: LinkType::Voice,
            speaker: (track == Track::Loopback).then(|| FAR_SIDE.to_owned()),
            capture: Some(capture),
        }
    }

    fn now(&self) -> Duration {
        self.live.map_or(self.microphone.settled, Timeline::now)
    }

    fn state(&mut self, track: Track) -> &mut TrackState {
        match track {
            Track::Microphone => &mut self.microphone,
            Track::Loopback => &mut self.loopback,
        }
    }
}
