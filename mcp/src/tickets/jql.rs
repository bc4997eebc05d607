//! The part of Jira's query language that the embedded server answers.

use std::{iter::Peekable, str::Chars};

use super::ticket::Ticket;

const SUPPORTED: &str = "Join labels = \"x\", project = \"JX\", key = \"JX-4\" or text ~ \"some words\" with AND, \
    and end with ORDER BY created DESC or ORDER BY updated DESC if you wish";

pub struct Query {
    clauses: Vec<Clause>,
    /// The field whose latest time comes first.
    pub order: &'static str,
}

enum Clause {
    Label(String),
    Project(String),
    Key(String),
    Text(String),
}

enum Token {
    Word(String),
    Quoted(String),
    Sign(char),
}

impl Query {
    pub fn parse(jql: &str) -> Result<Self, String> {
        Self::from_tokens(jql).map_err(|cause| format!("This query is not understood: {cause}. {SUPPORTED}."))
    }

    fn from_tokens(jql: &str) -> Result<Self, String> {
        let tokens = tokens(jql)?;
        let (mut rest, order) = match &tokens[..] {
            [before @ .., order, by, field, direction] if order.is("order") && by.is("by") => {
                let field = ["created", "updated"].into_iter().find(|name| field.is(name));
                (before, field.filter(|_| direction.is("desc")).ok_or("that order is not supported")?)
            }
            all => (all, "created"),
        };
        let mut clauses = Vec::new();
        while !rest.is_empty() {
            if !clauses.is_empty() {
                rest = rest[0].is("and").then(|| &rest[1..]).ok_or("expected AND or ORDER BY")?;
            }
            let [
                Token::Word(field),
                Token::Sign(sign),
                Token::Word(value) | Token::Quoted(value),
                after @ ..,
            ] = rest
            else {
                return Err("expected a field, = or ~, and a value".into());
            };
            clauses.push(match (field.to_lowercase().as_str(), sign) {
                ("labels", '=') => Clause::Label(value.clone()),
                ("project", '=') => Clause::Project(value.to_uppercase()),
                ("key", '=') => Clause::Key(value.to_uppercase()),
                ("text", '~') => Clause::Text(value.to_lowercase()),
                _ => return Err(format!("{field} {sign} is not supported")),
            });
            rest = after;
        }
        Ok(Self { clauses, order })
    }

    pub fn matches(&self, ticket: &Ticket) -> bool {
        self.clauses.iter().all(|clause| match clause {
            Clause::Label(label) => ticket.list("labels").contains(label),
            Clause::Project(project) => ticket.key.project == *project,
            Clause::Key(key) => ticket.key.to_string() == *key,
            Clause::Text(wanted) => {
                let text = format!("{} {}", ticket.summary, ticket.description).to_lowercase();
                let mut wanted = words(wanted).peekable();
                wanted.peek().is_some()
                    && wanted.all(|start| words(&text).any(|word| word.starts_with(start)))
            }
        })
    }
}

impl Token {
    fn is(&self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn tokens(jql: &str) -> Result<Vec<Token>, String> {
    let in_word = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let mut chars = jql.chars().peekable();
    let mut tokens = Vec::new();
    while let Some(first) = chars.next() {
        match first {
            '"' | '\'' => {
                tokens.push(Token::Quoted(quoted(&mut chars, first).ok_or("a quote is not closed")?))
            }
            _ if first.is_whitespace() => {}
            _ if in_word(&first) => {
                let rest = std::iter::from_fn(|| chars.next_if(in_word));
                tokens.push(Token::Word(std::iter::once(first).chain(rest).collect()));
            }
            _ => tokens.push(Token::Sign(first)),
        }
    }
    Ok(tokens)
}

fn quoted(chars: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        match chars.next()? {
            end if end == quote => return Some(text),
            '\\' => text.push(match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                literal => literal,
            }),
            plain => text.push(plain),
        }
    }
}
