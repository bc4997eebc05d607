//! What the user can ask of the app, from its menu, a key or the command line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Open,
    Mute,
    ScreenOff,
    OffTheRecord,
    Command,
    Mark,
    Settings,
    StartAtLogin,
    Update,
    Quit,
}

impl Action {
    const ALL: [Self; 10] = [
        Self::Open,
        Self::Mute,
        Self::ScreenOff,
        Self::OffTheRecord,
        Self::Command,
        Self::Mark,
        Self::Settings,
        Self::StartAtLogin,
        Self::Update,
        Self::Quit,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Mute => "mute",
            Self::ScreenOff => "screen-off",
            Self::OffTheRecord => "off-the-record",
            Self::Command => "command",
            Self::Mark => "mark",
            Self::Settings => "settings",
            Self::StartAtLogin => "start-at-login",
            Self::Update => "update",
            Self::Quit => "quit",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|action| action.name() == name)
    }
}
