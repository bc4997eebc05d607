//! Reading Markdown. What no platform can show, such as HTML or a table, stays as it was written.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{Span, Style};

const LANGUAGE_CHARS: usize = 20;

pub fn spans(markdown: &str) -> Vec<Span> {
    let mut reader = Reader::default();
    Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH).for_each(|event| reader.read(event));
    reader.spans
}

#[derive(Default)]
struct Reader {
    spans: Vec<Span>,
    styles: Vec<Style>,
    /// The next number of each open list, if it has numbers.
    lists: Vec<Option<u64>>,
    /// The address of each open link, and the words that it has shown so far.
    links: Vec<(String, String)>,
    /// Line ends that are owed before any more text.
    breaks: usize,
    is_after_marker: bool,
}

impl Reader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, self.styles.last().cloned().unwrap_or(Style::Plain));
            }
            Event::Code(text) => self.write(&text, Style::Code),
            Event::SoftBreak | Event::HardBreak => self.part(1),
            Event::Rule => self.part(2),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        match tag {
            Tag::Strong | Tag::Heading { .. } => self.styles.push(Style::Bold),
            Tag::Emphasis => self.styles.push(Style::Italic),
            Tag::Strikethrough => self.styles.push(Style::Struck),
            Tag::CodeBlock(kind) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { info.as_ref() } else { "" };
                let language = info.chars().take_while(char::is_ascii_alphanumeric).take(LANGUAGE_CHARS);
                self.styles.push(Style::Block(language.collect()));
                self.part(1);
            }
            Tag::BlockQuote(_) => self.mark("> "),
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                self.part(1);
                let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(8));
                let number =
                    self.lists.last_mut().and_then(|next| next.replace(next.as_ref()?.saturating_add(1)));
                self.mark(&number.map_or(format!("{indent}• "), |number| format!("{indent}{number}. ")));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), String::new()));
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => _ = self.styles.pop(),
            TagEnd::Heading(_) | TagEnd::CodeBlock => {
                self.styles.pop();
                self.part(1);
            }
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.part(2),
            TagEnd::Item => self.is_after_marker = false,
            TagEnd::List(_) => {
                self.lists.pop();
                self.part(if self.lists.is_empty() { 2 } else { 1 });
            }
            // A reply may quote a stranger, so no link hides where it leads.
            TagEnd::Link | TagEnd::Image => {
                if let Some((address, _)) = self.links.pop().filter(|(address, words)| address != words) {
                    self.write(&format!(" ( {address} )"), Style::Plain);
                }
            }
            _ => {}
        }
    }

    fn part(&mut self, breaks: usize) {
        if !self.spans.is_empty() && !self.is_after_marker {
            self.breaks = self.breaks.max(breaks);
        }
    }

    fn mark(&mut self, marker: &str) {
        self.write(marker, Style::Plain);
        self.is_after_marker = true;
    }

    fn write(&mut self, text: &str, style: Style) {
        let breaks = "\n".repeat(std::mem::take(&mut self.breaks));
        self.links.last_mut().into_iter().for_each(|(_, words)| words.push_str(text));
        self.is_after_marker = false;
        for (text, style) in [(breaks.as_str(), Style::Plain), (text, style)] {
            match self.spans.last_mut() {
                _ if text.is_empty() => {}
                Some(last) if last.style == style => last.text.push_str(text),
                _ => self.spans.push(Span::new(text, style)),
            }
        }
    }
}
