//! What a panel is shown of the Bridge, and what the day keeps of it.

use jarvis_audio::DeviceKind;
use jarvis_protocol::{
    BridgeState, DeviceDay, HearingState, PanelEvent, Timestamp, Track, UnheardCause, capability,
};

use super::{Kept, State};
use crate::ears::Duty;

const MICROPHONE_WITHHELD: &str =
    "this computer's microphone capability is switched off; switch it on in Tools";

/// What was last sent.
#[derive(Default)]
pub(super) struct Shown {
    state: Option<BridgeState>,
    day: Option<DeviceDay>,
    partials: [String; 2],
}

impl State {
    pub(super) fn show_changes(&mut self) {
        let state = self.bridge_state();
        let unheard = self.unheard_cause(state.hearing);
        self.kept.desk.saved.day.hearing(Timestamp::now(), unheard);
        self.kept.desk.save();

        let Kept { desk, tracks, senses, .. } = &*self.kept;
        if self.shown.state.as_ref() != Some(&state) {
            self.reporter.panel(PanelEvent::Bridge(Box::new(self.shown.state.insert(state).clone())));
        }
        if self.shown.day.as_ref() != Some(&desk.saved.day.0) {
            self.reporter.panel(PanelEvent::Day(self.shown.day.insert(desk.saved.day.0.clone()).clone()));
        }
        // Words on the screen would look as if they were being recorded.
        let is_shown = senses.audience.is_watching() && unheard.is_none();
        for (track, shown) in [Track::Microphone, Track::Loopback].into_iter().zip(&mut self.shown.partials) {
            let text = if is_shown { tracks.partial(track) } else { String::new() };
            if text != *shown {
                shown.clone_from(&text);
                self.reporter.panel(PanelEvent::Partial { track, text });
            }
        }
    }

    fn bridge_state(&self) -> BridgeState {
        let Kept { uplink, desk, .. } = &*self.kept;
        let name = |kind| self.reporter.device(kind)?.ok();
        let kinds = [DeviceKind::Microphone, DeviceKind::Loopback, DeviceKind::Speaker];
        let broken = kinds.into_iter().find_map(|kind| Some(self.reporter.device(kind)?.err()?.to_string()));
        let withheld = desk.is_withheld(capability::MICROPHONE).then(|| MICROPHONE_WITHHELD.to_owned());
        BridgeState {
            device: uplink.device().to_owned(),
            session: uplink.session().cloned(),
            unlinked: uplink.outage().map(str::to_owned),
            hearing: self.hearing_state(),
            switches: desk.saved.switches.here,
            other_switches: desk.saved.switches.on_elsewhere().collect(),
            microphone: name(DeviceKind::Microphone),
            speaker: name(DeviceKind::Speaker),
            is_hearing_loopback: desk.records_loopback() && name(DeviceKind::Loopback).is_some(),
            is_speaking: self.is_speaking(),
            trouble: withheld.or(broken).or_else(|| desk.trouble()),
            meeting: desk.meeting().cloned(),
        }
    }

    /// It follows the devices and not the switches, so it never says "muted" of an open microphone.
    fn hearing_state(&self) -> HearingState {
        let Kept { desk, tracks, senses, .. } = &*self.kept;
        let attention = if tracks.is_listening() { HearingState::Listening } else { HearingState::Passive };
        let unchanged = self.shown.state.as_ref().map_or(HearingState::Off, |shown| shown.hearing);
        let is_open = |kind| self.reporter.device(kind).is_some_and(|device| device.is_ok());
        if !tracks.is_live() {
            return if desk.is_muted() { HearingState::Muted } else { attention };
        } else if senses.microphone.is_none() {
            return HearingState::Off;
        }
        match (desk.microphone_duty(), self.reporter.device(DeviceKind::Microphone)) {
            (_, Some(Ok(_))) => attention,
            (Duty::Closed, _) if is_open(DeviceKind::Loopback) => unchanged,
            (Duty::Closed, _) if desk.saved.switches.here.muted => HearingState::Muted,
            (Duty::Closed, _) if !desk.is_muted() => HearingState::Waiting,
            (Duty::Closed, _) | (_, Some(Err(_))) => HearingState::NoMicrophone,
            (_, None) => unchanged,
        }
    }

    fn unheard_cause(&self, hearing: HearingState) -> Option<UnheardCause> {
        let Kept { uplink, desk, senses, tracks, .. } = &*self.kept;
        if desk.is_muted() {
            Some(UnheardCause::Muted)
        } else if desk.microphone_duty() == Duty::Closed {
            Some(UnheardCause::Waiting)
        } else if desk.saved.switches.here.off_the_record || uplink.is_paused() {
            Some(UnheardCause::OffTheRecord)
        } else {
            let has_no_ears = tracks.is_live() && senses.microphone.is_none();
            (has_no_ears || hearing == HearingState::NoMicrophone).then_some(UnheardCause::NoMicrophone)
        }
    }
}
