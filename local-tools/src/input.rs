//! `type_text` and `click`. Every call here blocks.

use std::{thread, time::Duration};

use anyhow::{Result, anyhow, ensure};
use enigo::{Coordinate, Direction, Enigo, InputResult, Key, Keyboard, Mouse, NewConError, Settings};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{Environment, action::Button, screen::Screen};

/// On X11, enigo types a character that has no key by lending it a spare one for a while. A window looks
/// a key up only when it gets to it, so it needs time before the key is lent again or given back.
const AFTER_LENT_KEY: Duration = Duration::from_millis(40);
const BEFORE_KEYS_GO_BACK: Duration = Duration::from_secs(1);
/// macOS moves the pointer a moment after it is told to.
const AFTER_MOVE: Duration = Duration::from_millis(50);

pub(crate) struct Input {
    enigo: Enigo,
    screen: Screen,
}

impl Input {
    pub fn open(environment: &Environment) -> Result<Self> {
        let screen = Screen::open(environment)?;
        screen.check_input()?;
        let settings = Settings {
            x11_display: environment.get("DISPLAY").map(str::to_owned),
            open_prompt_to_get_permissions: false,
            ..Settings::default()
        };
        let enigo = Enigo::new(&settings).map_err(|error| match error {
            NewConError::NoPermission => anyhow!(
                "Jarvis may not use the keyboard or mouse; allow its terminal under System Settings, \
                 Privacy & Security, Accessibility"
            ),
            other => anyhow!("cannot use the keyboard or mouse: {other}; log in to the desktop again"),
        })?;
        Ok(Self { enigo, screen })
    }

    pub fn type_text(mut self, text: &str, cancel: &CancellationToken) -> Result<Value> {
        let layout = self.screen.layout()?;
        let mut has_lent = false;
        for (typed, character) in text.chars().enumerate() {
            ensure!(!cancel.is_cancelled(), "the call was cancelled after {typed} characters were typed");
            let pressed = match (character, layout.as_ref().map(|layout| layout.get(&character))) {
                ('\n', _) => self.enigo.key(Key::Return, Direction::Click),
                ('\t', _) => self.enigo.key(Key::Tab, Direction::Click),
                (_, Some(Some(key))) => self.press(key.code, key.shifted),
                (_, None) => self.enigo.text(&character.to_string()),
                (_, Some(None)) => {
                    has_lent = true;
                    self.enigo.text(&character.to_string()).map(|()| thread::sleep(AFTER_LENT_KEY))
                }
            };
            pressed.map_err(|error| anyhow!("typing failed after {typed} characters: {error}"))?;
        }
        if has_lent {
            thread::sleep(BEFORE_KEYS_GO_BACK);
        }
        Ok(json!({ "characters": text.chars().count() }))
    }

    fn press(&mut self, code: u16, shifted: bool) -> InputResult<()> {
        if !shifted {
            return self.enigo.raw(code, Direction::Click);
        }
        self.enigo.key(Key::Shift, Direction::Press)?;
        self.enigo.raw(code, Direction::Click)?;
        self.enigo.key(Key::Shift, Direction::Release)
    }

    pub fn click(mut self, place: Option<(u16, u16)>, button: Button, double: bool) -> Result<Value> {
        if let Some((x, y)) = place {
            self.enigo.move_mouse(x.into(), y.into(), Coordinate::Abs)?;
            thread::sleep(AFTER_MOVE);
        }
        let (x, y) = self.enigo.location()?;
        let pressed = match button {
            Button::Left => enigo::Button::Left,
            Button::Right => enigo::Button::Right,
            Button::Middle => enigo::Button::Middle,
        };
        for _ in 0..=u8::from(double) {
            self.enigo.button(pressed, Direction::Click)?;
        }
        Ok(json!({ "x": x, "y": y, "button": button.name() }))
    }
}
