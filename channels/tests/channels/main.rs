//! What needs no Core. The bots are tested with one, in the tests of `jarvis-actors`.

use jarvis_channels::{
    discord::playable,
    markup::{Dialect, Span, Style, spans, split},
};
use jarvis_testkit::properties;
use proptest::prelude::*;
use songbird::input::codecs::{get_codec_registry, get_probe};

const DIALECTS: [Dialect; 3] = [Dialect::Telegram, Dialect::Discord, Dialect::GoogleChat];

fn markdown() -> impl Strategy<Value = String> {
    let marks = "**|*|_|`|```|\n```rust\n|\n```\n|\n|\n\n|\n- |\n1. |\n> |\n# | |~~|\\|@everyone|<users/all>|[a](b)|https://x.y/a_b|😀";
    let part = prop_oneof![8 => prop::sample::select(Vec::from_iter(marks.split('|'))).prop_map(String::from), 4 => "\\PC{0,12}"];
    let repeats = prop_oneof![30 => Just(1), 1 => 1..900usize];
    prop::collection::vec((part, repeats), 0..60)
        .prop_map(|parts| parts.iter().map(|(part, times)| part.repeat(*times)).collect())
}

fn letters<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Vec<(char, &'a Style)> {
    let styled = spans.into_iter().flat_map(|span| span.text.chars().map(|letter| (letter, &span.style)));
    styled.filter(|(letter, _)| !letter.is_whitespace()).collect()
}

proptest! {
    #![proptest_config(properties(64))]

    #[test]
    fn any_reply_fits_loses_nothing_and_leaves_no_fence_open(markdown in markdown()) {
        let whole = spans(&markdown);
        for dialect in DIALECTS {
            let pieces = split(&whole, dialect);
            prop_assert_eq!(letters(pieces.iter().flatten()), letters(&whole));
            for piece in &pieces {
                let text = dialect.write(piece);
                prop_assert!(text.encode_utf16().count() <= dialect.limit() && !text.trim().is_empty());
                let blocks = piece.iter().filter(|span| matches!(span.style, Style::Block(_))).count();
                prop_assert!(dialect == Dialect::Telegram || text.matches("```").count() == 2 * blocks, "{}", text);
                prop_assert!(dialect != Dialect::GoogleChat || !text.contains("<users/"));
            }
        }
    }
}

#[test]
fn each_platform_gets_its_own_marks() {
    let reply = spans(
        "# Plan\n1. **Fix** `a_b`\n2. Read [this](https://x.y/a_b).\n   - ~~later~~ <b>\n\nMail me@x.y",
    );
    let written = DIALECTS.map(|dialect| dialect.write(&reply).replace('\u{2060}', "·"));
    let expected = [
        "Plan\n1. Fix a_b\n2. Read this ( https://x.y/a_b ).\n  • later <b>\n\nMail me@x.y",
        "**Plan**\n1. **Fix** `a_b`\n2. Read this ( <https://x.y/a_b> ).\n  • ~~later~~ \\<b\\>\n\nMail me@x.y",
        "*Plan*\n1. *Fix* `a_b`\n2. Read this ( https://x.y/a_b ).\n  • ~later~ <·b>\n\nMail me@x.y",
    ];
    assert_eq!(written, expected);
}

#[test]
fn telegram_is_never_sent_more_styles_than_it_keeps() {
    for piece in split(&spans(&"`a` ".repeat(500)), Dialect::Telegram) {
        assert!(piece.iter().filter(|span| span.style == Style::Code).count() <= 100);
    }
}

#[tokio::test]
async fn songbird_can_decode_a_spoken_clause() {
    let mut input =
        playable(&[0.25; 2205], 22_050).make_playable_async(get_codec_registry(), get_probe()).await.unwrap();
    let parsed = input.parsed_mut().unwrap();
    let decoded = parsed.decoder.decode(&parsed.format.next_packet().unwrap()).unwrap();
    assert_eq!((decoded.spec().rate, decoded.frames()), (22_050, 441));
}
