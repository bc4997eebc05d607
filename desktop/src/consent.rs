//! The prompt that asks before a local tool runs, as a GTK dialog.

use std::{cell::RefCell, sync::mpsc::Sender, time::Duration};

use gtk::{Dialog, Label, PolicyType, ResponseType, ScrolledWindow, glib, pango, prelude::*};
use jarvis_protocol::{ConsentAnswer, ConsentView};

use crate::app::Event;

/// A click or a key that was meant for another window must not allow anything.
const ALLOWS_AFTER: Duration = Duration::from_secs(1);

const ANSWERS: [(&str, ConsentAnswer); 5] = [
    ("Never", ConsentAnswer::Never),
    ("Always", ConsentAnswer::Always),
    ("In this Session", ConsentAnswer::Session),
    ("Allow once", ConsentAnswer::Once),
    ("Refuse", ConsentAnswer::Refuse),
];

thread_local! {
    static OPEN: RefCell<Option<Dialog>> = const { RefCell::new(None) };
}

/// Replaces the prompt that is open. Call it on the main thread.
pub fn show(view: Option<ConsentView>, events: Sender<Event>) {
    if let Some(dialog) = OPEN.replace(view.map(|view| prompt(&view, events))) {
        dialog.close();
    }
}

fn prompt(view: &ConsentView, events: Sender<Event>) -> Dialog {
    let dialog = Dialog::builder().title("Jarvis asks").default_width(620).border_width(12).build();
    dialog.set_position(gtk::WindowPosition::Center);
    dialog.set_keep_above(true);

    let heading = text("");
    heading.set_markup("<big><b>Jarvis wants to</b></big>");
    // A hyphen added at a line's end would read as part of the command.
    let (action, escaped) = (text(""), glib::markup_escape_text(&view.action));
    action.set_markup(&format!(r#"<span face="monospace" insert_hyphens="false">{escaped}</span>"#));
    // With a scroll bar that stays in view, so that nothing is hidden below the edge unnoticed.
    let scrolled = ScrolledWindow::builder()
        .hscrollbar_policy(PolicyType::Never)
        .overlay_scrolling(false)
        .propagate_natural_height(true)
        .min_content_height(72)
        .max_content_height(360)
        .child(&action)
        .build();
    let mut note = format!("“Never”, “Always” and “In this Session” hold for every {}.", view.permission);
    if let Some(seconds) = view.seconds_to_switch {
        note += &format!(" After a yes, you have {seconds} s to bring the right window forward.");
    }
    let content = dialog.content_area();
    content.set_spacing(12);
    content.pack_start(&heading, false, false, 0);
    content.pack_start(&scrolled, true, true, 0);
    content.pack_start(&text(&note), false, false, 0);

    for (number, (label, answer)) in (0..).zip(ANSWERS) {
        let button = dialog.add_button(label, ResponseType::Other(number));
        if answer == ConsentAnswer::Refuse {
            dialog.set_default_response(ResponseType::Other(number));
            button.grab_focus();
        } else {
            button.set_sensitive(false);
            glib::timeout_add_local_once(ALLOWS_AFTER, move || button.set_sensitive(true));
        }
    }
    let question = view.question;
    dialog.connect_response(move |dialog, response| {
        // Closing a prompt that was answered or withdrawn is no answer.
        if OPEN.with_borrow_mut(|open| open.take_if(|open| open == dialog)).is_none() {
            return;
        }
        let answer = match response {
            ResponseType::Other(number) => ANSWERS[usize::from(number)].1,
            _ => ConsentAnswer::Refuse,
        };
        // Gone before the tool runs, so that typed text reaches the window that was in front.
        dialog.hide();
        dialog.close();
        let _ = events.send(Event::Answered { question, answer });
    });
    dialog.show_all();
    dialog.present();
    dialog
}

fn text(words: &str) -> Label {
    let label = Label::builder().label(words).xalign(0.).yalign(0.).max_width_chars(70);
    label.wrap(true).wrap_mode(pango::WrapMode::WordChar).build()
}
