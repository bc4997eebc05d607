//! A reply's Markdown, as runs of styled text that can be divided anywhere and written for any platform.

mod dialect;
mod markdown;

pub use dialect::Dialect;
pub use markdown::spans;

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    Plain,
    Bold,
    Italic,
    Struck,
    Code,
    /// With its language, which may be empty.
    Block(String),
}

impl Span {
    pub fn new(text: impl Into<String>, style: Style) -> Self {
        Self { text: text.into(), style }
    }
}

/// Messages that each fit the platform, and together hold all of the text in order. None is blank.
pub fn split(spans: &[Span], dialect: Dialect) -> Vec<Vec<Span>> {
    let (mut pieces, mut piece, mut room) = (Vec::new(), Vec::new(), dialect.limit());
    for Span { text, style } in spans {
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let cost = |text: &str| dialect.cost(&Span::new(text, style.clone()));
            let end = break_in(rest, longest_fit(rest, room, cost), piece.is_empty());
            if end > 0 {
                room = room.saturating_sub(cost(&rest[..end]));
                piece.push(Span::new(&rest[..end], style.clone()));
                rest = &rest[end..];
            }
            if !rest.is_empty() {
                pieces.push(std::mem::take(&mut piece));
                room = dialect.limit();
            }
        }
    }
    pieces.push(piece);
    pieces.retain(|piece| piece.iter().any(|span| !span.text.trim().is_empty()));
    pieces
}

/// In bytes.
fn longest_fit(text: &str, room: usize, cost: impl Fn(&str) -> usize) -> usize {
    let ends: Vec<usize> =
        text.char_indices().map(|(at, letter)| at + letter.len_utf8()).take(room).collect();
    let fits = |end: &&usize| cost(&text[..**end]) <= room;
    // An escape can make a shorter text cost more, so what the search finds is checked.
    let found = ends
        .last()
        .filter(fits)
        .or_else(|| ends[..ends.partition_point(|end| fits(&end))].iter().rfind(fits));
    found.copied().unwrap_or(0)
}

/// After a line if that wastes little, or else after a word. A word is cut only if it fills a whole message.
fn break_in(text: &str, fit: usize, is_first: bool) -> usize {
    if fit == text.len() {
        return fit;
    }
    let after = |mark| text[..fit].rfind(mark).map(|at| at + 1);
    after('\n').filter(|end| *end > fit / 2).or_else(|| after(' ')).unwrap_or(if is_first { fit } else { 0 })
}
