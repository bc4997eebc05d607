//! Which window titles are those of a call.

const DASHES: [char; 4] = ['-', '–', '—', ':'];
const BROWSERS: [&str; 7] =
    ["Google Chrome", "Chromium", "Mozilla Firefox", "Brave", "Microsoft Edge", "Vivaldi", "Opera"];
/// Teams titles its main window as it does a call's, after the page that is open.
const TEAMS_PAGES: [&str; 10] = [
    "Activity",
    "Apps",
    "Calendar",
    "Calls",
    "Chat",
    "Copilot",
    "Files",
    "OneDrive",
    "Teams",
    "Teams and Channels",
];

#[derive(Clone, Debug, PartialEq)]
pub struct CallWindow {
    pub service: &'static str,
    /// The meeting's own name or code, as far as the window tells.
    pub title: String,
}

impl CallWindow {
    pub fn recognise(title: &str, application: &str) -> Option<Self> {
        let title = without_browser(title);
        let found = |service, title: &str| Self { service, title: title.to_owned() };
        let meet = || meet_name(title).map(|name| found("Google Meet", name));
        let teams = || teams_name(title).map(|name| found("Microsoft Teams", name));
        let is_zoom = title.starts_with("Zoom Meeting")
            || title.starts_with("Zoom Webinar")
            || title == "Meeting" && application.to_lowercase().contains("zoom");
        is_zoom.then(|| found("Zoom", title)).or_else(meet).or_else(teams)
    }
}

fn without_browser(title: &str) -> &str {
    let page =
        BROWSERS.iter().find_map(|browser| title.strip_suffix(browser)?.trim_end().strip_suffix(DASHES));
    page.unwrap_or(title).trim()
}

/// "Meet - abc-defg-hij". Installed as an application, it has "Google Meet - " in front.
fn meet_name(title: &str) -> Option<&str> {
    let page = title.strip_prefix("Google Meet - ").unwrap_or(title);
    let name = page.strip_prefix("Meet")?.trim_start().strip_prefix(DASHES)?.strip_prefix(' ')?.trim();
    (!name.is_empty()).then_some(name)
}

/// "Weekly sync | Microsoft Teams", perhaps after a count of unread messages.
fn teams_name(title: &str) -> Option<&str> {
    let page = title.strip_suffix(" | Microsoft Teams")?.split(" | ").next()?;
    let is_count = |count: &str| count.starts_with('(') && count[1..].parse::<u32>().is_ok();
    let name = page.split_once(") ").filter(|(count, _)| is_count(count)).map_or(page, |(_, name)| name);
    (!TEAMS_PAGES.contains(&name)).then_some(name)
}
