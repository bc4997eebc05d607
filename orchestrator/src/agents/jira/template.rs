//! The Workspace's ticket template: Markdown with places to fill in.

use crate::text::{pattern, words};

/// More would not fit a small model's answer. Further places are left as "Not stated."
const MOST_FIELDS: usize = 8;
const QUOTES: &str = "quotes";
const TITLE: &str = "title";
pub(super) const NOT_STATED: &str = "Not stated.";

pub(super) struct Template {
    /// With every place as a `{placeholder}`.
    text: String,
}

fn placeholder() -> &'static regex::Regex {
    pattern!(r"\{\{? ?(\p{L}[\w -]{0,60}?) ?\}\}?")
}

fn field_name(label: &str) -> String {
    words(label).join("_").replace('\'', "")
}

impl Template {
    pub fn parse(template: &str) -> Self {
        if placeholder().is_match(template) {
            return Self { text: template.to_owned() };
        }
        let label =
            pattern!(r"^\s*(?:#+\s*(\p{L}.{0,50}?)|(?:[-*] )?\**(\p{L}[\w /'-]{0,50}?)(?::\**|\*\*:?))\s*$");
        let with_place = |line: &str| match label.captures(line) {
            Some(found) if found.get(1).is_some() => {
                format!("{}\n\n{{{}}}\n", line.trim_end(), field_name(&found[1]))
            }
            Some(found) => format!("{} {{{}}}\n", line.trim_end(), field_name(&found[2])),
            None => line.to_owned(),
        };
        let text = template.lines().map(with_place).collect::<Vec<_>>().join("\n");
        Self { text: if placeholder().is_match(&text) { text } else { text + "\n\n{description}" } }
    }

    /// The places that the model writes, in order.
    pub fn fields(&self) -> Vec<String> {
        let mut fields = Vec::new();
        for name in placeholder().captures_iter(&self.text).map(|found| field_name(&found[1])) {
            if name != QUOTES && name != TITLE && !fields.contains(&name) && fields.len() < MOST_FIELDS {
                fields.push(name);
            }
        }
        fields
    }

    /// Quotes go at `{quotes}`, or else under a heading at the end.
    pub fn fill(&self, title: &str, field: impl Fn(&str) -> Option<String>, quotes: &str) -> String {
        let mut quotes_placed = false;
        let tidy = pattern!(r"\n{3,}").replace_all(&self.text, "\n\n");
        let filled = placeholder().replace_all(&tidy, |found: &regex::Captures| {
            match field_name(&found[1]).as_str() {
                QUOTES => {
                    quotes_placed = true;
                    quotes.to_owned()
                }
                TITLE => title.to_owned(),
                name => field(name).unwrap_or_else(|| NOT_STATED.into()),
            }
        });
        let filled = filled.trim();
        if quotes_placed || quotes.is_empty() {
            filled.to_owned()
        } else {
            format!("{filled}\n\n## What was said\n\n{quotes}")
        }
    }
}

/// People's words, made inert in Markdown and in Jira's markup.
pub(super) fn as_text(words: &str) -> String {
    pattern!(r"[\[\]<{}`*|\\]|^[#>]|!\b").replace_all(&crate::text::one_line(words), r"\$0").into_owned()
}
