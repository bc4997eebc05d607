//! Which of the Member's devices gets the call.

use jarvis_protocol::ToolSchema;

use super::Order;
use crate::{
    Offer,
    script::{Flow, Script},
    text::{is_listed, pattern, words},
};

/// These name a device even when no link id has them, and then it is one that is not connected.
const KINDS: &str = "laptop desktop workstation server mac macbook pc";
const ANY_DEVICE: &str = "computer machine device screen";

pub(super) struct Target<'a> {
    pub offer: &'a Offer,
    pub tool: &'a ToolSchema,
    /// What the Member called the device, if none is called that.
    pub unknown_place: Option<String>,
    /// Whether the reply should say which device it was.
    pub needs_naming: bool,
}

/// Takes "on my laptop" out of the order, and gives "laptop".
pub(super) fn take_place(order: &mut Order, offers: &[Offer]) -> Option<String> {
    let place = order.place.take().or_else(|| {
        let found =
            pattern!(r"(?is)^(.*\S) on ((?:my |the |this )?)([\w .'’-]{1,40}?)(?:,? please)?([.?!]?)$")
                .captures(&order.text)?;
        let place = found[3].to_lowercase();
        let is_a_kind = !found[2].is_empty() && (is_listed(KINDS, &place) || is_listed(ANY_DEVICE, &place));
        let is_a_device = is_a_kind || offers.iter().any(|offer| is_called(offer, &place));
        let rest = is_a_device.then(|| {
            format!(
                "{}{}",
                found[1].trim_end_matches(','),
                if order.is_polite || order.is_transcribed { &found[4] } else { "" }
            )
        })?;
        order.text = rest;
        Some(place)
    })?;
    let place = pattern!(r"^(?:my|the|this) ").replace(&place.to_lowercase(), "").into_owned();
    (!is_listed(ANY_DEVICE, &place)).then_some(place)
}

/// "Work laptop" and "laptop" both name `work-laptop`.
fn is_called(offer: &Offer, place: &str) -> bool {
    let name = words(&offer.link_id);
    name.concat() == words(place).concat() || is_listed(KINDS, place) && name.iter().any(|word| word == place)
}

/// The one that the Member spoke or typed at, then one in this Session, then the newest.
pub(crate) fn put_nearest_first(script: &Script, offers: &mut [&Offer]) {
    let instruction = script.instruction();
    let nearest = instruction.capture.as_ref().map(|capture| &capture.device).or(instruction.device.as_ref());
    offers.sort_by_key(|offer| (Some(&offer.link_id) != nearest, !offer.in_this_session));
}

/// The device that the Member named, or else the nearest.
pub(super) fn choose<'a>(
    script: &mut Script,
    tool: &str,
    place: Option<&str>,
    offers: &'a [Offer],
) -> Flow<Target<'a>> {
    let named: Vec<&Offer> =
        offers.iter().filter(|offer| place.is_some_and(|place| is_called(offer, place))).collect();
    let unknown_place = place.filter(|_| named.is_empty()).map(str::to_owned);
    let mut candidates = if named.is_empty() { offers.iter().collect() } else { named };
    let heard_by = script.instruction().capture.as_ref().map(|capture| &capture.device);
    put_nearest_first(script, &mut candidates);
    let offered =
        |offer: &&'a Offer| Some((*offer, offer.tools.iter().find(|offered| offered.name == tool)?));
    match (candidates.iter().find_map(offered), candidates.first()) {
        (Some((offer, tool)), _) => {
            let is_elsewhere = heard_by.is_some_and(|device| *device != offer.link_id);
            let needs_naming = offers.len() > 1 || is_elsewhere || unknown_place.is_some();
            Ok(Target { offer, tool, unknown_place, needs_naming })
        }
        (None, Some(nearest)) => script.fail(format!(
            "{} does not offer {tool}. Run `jarvis doctor` there to see why.",
            nearest.link_id
        )),
        (None, None) => script.fail(
            "I can't reach your computer, because no Bridge with tools is connected. Start one there with \
             `jarvis up` or `jarvis bridge`.",
        ),
    }
}
