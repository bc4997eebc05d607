//! The screen: a heading, a list, the selected line in full, and a line for keys or a question.
//!
//! Only the lines in sight are built, and a small terminal loses columns from the right.

use jiff::tz::TimeZone;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, Paragraph, Wrap},
};

use super::{
    Mode, View,
    steps::Steps,
    text::{clean, clock, duration, failure, label, shorten, step_parts},
    tree::{Row, Sort, Tree},
};

/// A terminal with fewer lines has no room for the selected line in full.
const DETAIL_FROM_HEIGHT: u16 = 12;
const NARROWEST_NAME: usize = 22;
/// Enough for a Connection's name, indented.
const WIDEST_NAME: usize = 54;
const COLUMNS: [(&str, usize); 4] = [("STATE", 11), ("BACKLOG", 7), ("MSG/S", 7), ("RESTARTS", 8)];

const HELP: &str = "\
↑ ↓ j k   move; also PgUp, PgDn, g, G
← → h l   fold and unfold
Enter     follow a Session
Esc       go back, or clear the filter
/         filter by name or state
s         sort: age, backlog, rate, restarts
r         restart the actor
d         drain the node, or undo that
q         quit";

impl View {
    pub fn draw(&mut self, frame: &mut Frame) {
        let area = frame.area();
        let (footer, footer_height) = self.footer(area.width);
        let detail_height = match area.height {
            ..DETAIL_FROM_HEIGHT => 0,
            height => (height / 5).clamp(3, 6),
        };
        // A question outranks the list when there is no room for both.
        let footer_height = footer_height.min(area.height.saturating_sub(1).max(1));
        let heading_height = u16::from(area.height > footer_height);
        let [heading, list, detail, bottom] = Layout::vertical([
            Constraint::Length(heading_height),
            Constraint::Fill(1),
            Constraint::Length(detail_height),
            Constraint::Length(footer_height),
        ])
        .areas(area);

        let (lines, selected) = match (&self.mode, &mut self.followed) {
            (Mode::Help, _) => (HELP.lines().map(Line::from).collect(), Vec::new()),
            (_, Some(steps)) => (step_lines(steps, list, &self.zone), step_detail(steps)),
            (_, None) => (tree_lines(&mut self.tree, list, &self.zone), tree_detail(&self.tree, &self.zone)),
        };
        let stale = if self.out_of_touch.is_some() { Style::new().dim() } else { Style::new() };
        frame.render_widget(self.heading(), heading);
        frame.render_widget(Paragraph::new(lines).style(stale), list);
        let divided = Block::new().borders(Borders::TOP).border_style(Style::new().dim());
        frame.render_widget(Paragraph::new(selected).wrap(Wrap { trim: true }).block(divided), detail);
        frame.render_widget(footer, bottom);
    }

    fn heading(&self) -> Line<'static> {
        let mut parts = Vec::new();
        match &self.followed {
            Some(Steps { id, about, .. }) => {
                if let Some((session, own)) = about {
                    parts.push(format!("{} {}", session.kind, session.status));
                    parts.extend((!own).then(|| "another Member's: no words".into()));
                }
                parts.push(format!("Session {id}"));
            }
            None => {
                let (tree, (nodes, actors)) = (&self.tree, self.tree.size());
                parts.push(format!("{}, {}", counted(nodes, "node"), counted(actors, "actor")));
                parts.extend((!tree.filter.is_empty()).then(|| format!("filter: {}", clean(&tree.filter))));
                parts.extend((tree.sort != Sort::Age).then(|| format!("by {}", tree.sort.name())));
                parts.extend(tree.time.map(|time| clock(time, &self.zone, "%T")));
            }
        }
        let warning = if self.out_of_touch.is_some() { "RECONNECTING  " } else { "" };
        Line::from(vec![warning.red(), parts.join(" · ").into()]).bold()
    }

    /// With the lines that it needs.
    fn footer(&self, width: u16) -> (Paragraph<'static>, u16) {
        let keys = |text: &'static str| (Paragraph::new(text).dim(), 1);
        let (text, style) = match (&self.mode, &self.notice, &self.out_of_touch) {
            (Mode::Confirming(order), ..) => {
                (format!("{} y/n", order.question()), Style::new().yellow().bold())
            }
            (Mode::Filtering, ..) => (format!("/{}_", self.tree.filter), Style::new()),
            (Mode::Help, ..) => return keys("Any key closes this."),
            (_, Some(notice), _) => (notice.clone(), Style::new().bold()),
            (_, _, Some(cause)) => (cause.clone(), Style::new().red()),
            _ if self.followed.is_some() => return keys("? help  q quit  Esc back  ↑↓ move  G newest"),
            _ => return keys("? help  q quit  Enter follow  r restart  d drain  / filter  s sort  ←→ fold"),
        };
        let line = Line::from(clean(&text));
        // Wrapping at spaces may take a line more than the letters alone do.
        let height = match line.width().div_ceil(width.max(1).into()) {
            ..=1 => 1,
            lines => (lines + 1).min(6) as u16,
        };
        (Paragraph::new(line).style(style).wrap(Wrap { trim: true }), height)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn highlighted(line: Line<'_>, is_selected: bool) -> Line<'_> {
    if is_selected { line.reversed() } else { line }
}

fn tree_lines(tree: &mut Tree, area: Rect, zone: &TimeZone) -> Vec<Line<'static>> {
    if tree.rows.is_empty() {
        let why = match (tree.time, tree.size()) {
            (None, _) => "Reading the tree…",
            (_, (0, _)) => "No node is running.",
            _ => "Nothing matches. Esc clears the filter.",
        };
        return vec![why.into()];
    }
    let width = usize::from(area.width);
    let taken = |columns: usize| COLUMNS[..columns].iter().map(|(_, width)| width + 1).sum::<usize>();
    let columns = (0..=COLUMNS.len()).rfind(|columns| NARROWEST_NAME + taken(*columns) <= width).unwrap_or(0);
    let name_width = (width - taken(columns)).min(WIDEST_NAME);
    let has_failures = width >= name_width + taken(columns) + "  LAST FAILURE".len();
    let line = |name: String, cells: [Span<'static>; 4], failure: Span<'static>| {
        let padding = " ".repeat(name_width.saturating_sub(Span::from(name.as_str()).width()));
        let cells = cells.into_iter().zip(COLUMNS).take(columns);
        let cells =
            cells.map(|(cell, (_, width))| Span::styled(format!(" {:>width$}", cell.content), cell.style));
        let failure = has_failures.then(|| ["  ".into(), failure]).into_iter().flatten();
        [Span::from(name + &padding)].into_iter().chain(cells).chain(failure).collect::<Line>()
    };

    let titles = line("NAME".into(), COLUMNS.map(|(title, _)| title.into()), "LAST FAILURE".into()).dim();
    let visible = tree.cursor.visible(usize::from(area.height).saturating_sub(1), tree.rows.len());
    let rows = visible.map(|index| {
        let row = &tree.rows[index];
        let marker = match (row.children, row.is_open) {
            (0, _) => "  ",
            (_, true) => "▾ ",
            (_, false) => "▸ ",
        };
        let lead = "  ".repeat(row.depth) + marker;
        let name = shorten(&label(row), name_width.saturating_sub(lead.chars().count()));
        highlighted(
            line(lead + &name, cells(row), failure(row, zone).unwrap_or_default().red()),
            index == tree.cursor.at,
        )
    });
    [titles].into_iter().chain(rows).collect()
}

fn cells(row: &Row) -> [Span<'static>; 4] {
    let count = |count: u64| if count == 0 { "0".dim() } else { count.to_string().yellow() };
    let rate = match row.figures.rate {
        None => "-".dim(),
        Some(0.0) => "0".dim(),
        Some(rate @ ..10.0) => format!("{rate:.1}").into(),
        Some(rate) => format!("{rate:.0}").into(),
    };
    let state = if row.is_well { row.state.green() } else { row.state.red().bold() };
    [state, count(row.figures.backlog), rate, count(row.figures.restarts)]
}

fn tree_detail(tree: &Tree, zone: &TimeZone) -> Vec<Line<'static>> {
    let Some(row) = tree.selected() else { return Vec::new() };
    let about =
        format!("{}: handled {}, restarts {}", clean(&row.name), row.figures.handled, row.figures.restarts);
    let failure = failure(row, zone).map(|failure| Line::from(format!("Last failure: {failure}")).red());
    [about.into()].into_iter().chain(failure).collect()
}

fn step_lines(steps: &mut Steps, area: Rect, zone: &TimeZone) -> Vec<Line<'static>> {
    if steps.items.is_empty() {
        let why = if steps.about.is_some() {
            "Nothing has happened in this Session yet."
        } else {
            "Reading the Session…"
        };
        return vec![why.into()];
    }
    let timings = |time: &str, took: &str, turn: &str| match area.width {
        ..70 => format!("{took:>7}  "),
        _ => format!("{time:<12} {took:>8} {turn:>8}  "),
    };
    let titles = Line::from(timings("TIME", "TOOK", "TURN") + "STEP").dim();
    let visible = steps.cursor.visible(usize::from(area.height).saturating_sub(1), steps.items.len());
    let rows = visible.map(|index| {
        let step = &steps.items[index];
        let timings =
            timings(&clock(step.time, zone, "%T%.3f"), &duration(step.took_ms), &duration(step.turn_ms));
        let [summary, why, words] = step_parts(step);
        highlighted(
            Line::from(vec![timings.into(), summary.into(), why.yellow(), words.cyan()]),
            index == steps.cursor.at,
        )
    });
    [titles].into_iter().chain(rows).collect()
}

fn step_detail(steps: &Steps) -> Vec<Line<'static>> {
    let Some([summary, why, words]) = steps.items.get(steps.cursor.at).map(step_parts) else {
        return Vec::new();
    };
    vec![Line::from(vec![summary.into(), why.yellow(), words.cyan()])]
}
