//! The inspector's live view, on a terminal in memory.

use std::time::Duration;

use jarvis_protocol::*;
use jiff::tz::TimeZone;
use proptest::prelude::*;
use ratatui::{
    Terminal,
    backend::TestBackend,
    crossterm::event::{KeyCode, KeyCode::*, KeyEvent, KeyModifiers},
};

use crate::{
    home::assert_has,
    view::{Action, Order, Reading, View, step_line, tree_lines},
};

const HOSTILE: &str = "bad\u{1b}[2J\u{9b}31m\u{7}\r\n\u{202e}文字";

fn at(second: u64) -> Timestamp {
    Timestamp::UNIX_EPOCH + Duration::from_secs(second)
}

fn session_id(number: u64) -> SessionId {
    format!("019b5500-0000-7000-8000-{number:012}").parse().unwrap()
}

fn actor(id: u64, name: &str, children: Vec<ActorView>) -> ActorView {
    ActorView {
        id,
        name: name.into(),
        supervisor: !children.is_empty(),
        state: ActorState::Running,
        backlog: 0,
        handled: 0,
        restarts: 0,
        last_failure: None,
        children,
    }
}

/// A Core with Sessions numbered from 1, and a Bridge.
fn cluster(second: u64, sessions: u64, change: impl FnOnce(&mut Vec<ActorView>)) -> ClusterView {
    let session = |number| actor(100 + number, &format!("Session {}", session_id(number)), vec![]);
    let mut sessions = (1..=sessions).map(session).collect();
    change(&mut sessions);
    let node = |name: &str, kind, actor| NodeView {
        name: name.into(),
        kind,
        state: NodeState::Up,
        address: None,
        actors: vec![actor],
    };
    let core = node("north", NodeKind::Core, actor(1, "Sessions", sessions));
    let bridge = node("laptop", NodeKind::Bridge, actor(1, "Bridge", vec![actor(2, "Voice", vec![])]));
    ClusterView { time: at(second), nodes: vec![core, bridge] }
}

fn steps(number: u64, seqs: std::ops::Range<Seq>, words: &str) -> StepsView {
    let session = Session {
        id: session_id(number),
        workspace: WorkspaceId::generate(),
        user: UserId::generate(),
        kind: SessionType::Background,
        status: SessionStatus::Active,
        last_seq: seqs.end,
        created_at: at(0),
        updated_at: at(0),
        shared_after: None,
    };
    let step = |seq| StepView {
        seq,
        time: at(seq),
        fact: Fact::InputAccepted { queued: false },
        summary: format!("step {seq}."),
        took_ms: Some(1250),
        turn_ms: None,
        not_acted_on: Some("no wake word".into()),
        words: Some(words.into()),
    };
    StepsView { session, own: true, items: seqs.map(step).collect(), next: None }
}

fn showing(cluster: ClusterView) -> View {
    let mut view = View::new(TimeZone::UTC);
    view.show(Reading::Tree(cluster));
    view
}

fn press(view: &mut View, keys: &[KeyCode]) -> Option<Action> {
    keys.iter().map(|key| view.press((*key).into())).fold(None, Option::or)
}

fn screen(view: &mut View, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| view.draw(frame)).unwrap();
    let lines = terminal.backend().buffer().content.chunks(width.max(1).into());
    let lines =
        lines.map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().to_owned());
    lines.collect::<Vec<_>>().join("\n")
}

/// With single spaces between its words.
fn line_with(screen: &str, part: &str) -> String {
    let line =
        screen.lines().find(|line| line.contains(part)).unwrap_or_else(|| panic!("no {part} in\n{screen}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_row_has_state_backlog_rate_restarts_and_failure_and_those_above_it_the_sums() {
    let mut view = showing(cluster(0, 2, |sessions| sessions[1].handled = 10));
    view.show(Reading::Tree(cluster(2, 2, |sessions| {
        (sessions[0].handled, sessions[0].backlog) = (3, 1);
        let last_failure = Some(Failure { time: at(1), cause: "disk full".into() });
        sessions[1] = ActorView {
            state: ActorState::Restarting,
            backlog: 7,
            handled: 60,
            restarts: 3,
            last_failure,
            ..sessions[1].clone()
        };
    })));
    let screen = screen(&mut view, 140, 24);
    let failure = "disk full (Jan 01 00:00:01)";
    assert_eq!(line_with(&screen, "0001"), format!("Session {} running 1 1.5 0", session_id(1)));
    assert_eq!(line_with(&screen, "0002"), format!("Session {} restarting 7 25 3 {failure}", session_id(2)));
    assert_eq!(line_with(&screen, "north"), format!("▾ north (core) up 8 26 3 {failure}"));
    assert_has(&screen, &["2 nodes, 5 actors", "laptop (bridge)", "Voice"]);
}

#[test]
fn among_thousands_one_is_found_by_sorting_or_filtering_in_a_small_terminal() {
    let mut view = showing(cluster(0, 6000, |sessions| {
        sessions[4320].backlog = 99;
        sessions[1233].state = ActorState::Failed;
    }));
    assert_has(&screen(&mut view, 44, 8), &["▸ Sessions (6000)", "Voice"]);
    press(&mut view, &[Down, Right, Char('s')]);
    assert!(line_with(&screen(&mut view, 44, 8), "4321").ends_with("running 99"));
    press(&mut view, &[End, Up, Up, Up]);
    assert_has(&screen(&mut view, 44, 8), &["06000"]);

    press(&mut view, &[Left, Left, Char('/'), Char('f'), Char('a'), Char('i'), Enter]);
    let found = screen(&mut view, 44, 8);
    assert!(found.contains("1234") && !found.contains("4321") && !found.contains("Voice"), "{found}");
    assert_eq!(press(&mut view, &[Char('/'), Char('q')]), None);
    assert_has(&screen(&mut view, 44, 8), &["Nothing matches"]);
}

#[test]
fn a_restart_needs_a_yes_and_goes_to_the_actor_that_was_named() {
    let mut view = showing(cluster(0, 3, |_| {}));
    assert_eq!(press(&mut view, &[Down, Char('r'), Char('y')]), None);
    assert_eq!(press(&mut view, &[Down, Down, Char('r'), Enter, Char('y')]), None);

    view.show(Reading::Tree(cluster(1, 3, |sessions| drop(sessions.remove(0)))));
    press(&mut view, &[Char('r')]);
    assert_has(&screen(&mut view, 30, 5), &["Restart", "0002", "y/n"]);
    view.show(Reading::Tree(cluster(2, 3, |sessions| drop(sessions.drain(..2)))));
    let order = || Order::Restart { node: "north".into(), actor: format!("Session {}", session_id(2)) };
    assert_eq!(press(&mut view, &[Char('y')]), Some(Action::Give(order())));
    view.report(&order(), Err(Refusal::new(ErrorCode::NotFound, "it has gone")));
    assert_has(&screen(&mut view, 80, 24), &["Failed: it has gone"]);
}

#[test]
fn the_drain_key_drains_a_core_or_undoes_it() {
    let mut tree = cluster(0, 1, |_| {});
    for (state, draining) in [(NodeState::Up, true), (NodeState::Draining, false)] {
        tree.nodes[0].state = state;
        let order = Order::Drain { node: "north".into(), draining };
        assert_eq!(press(&mut showing(tree.clone()), &[Char('d'), Char('y')]), Some(Action::Give(order)));
    }
    assert_eq!(press(&mut showing(tree), &[End, Up, Up, Char('d'), Char('y')]), None);
}

#[test]
fn a_followed_session_scrolls_with_its_steps_until_the_reader_moves_back() {
    let mut view = showing(cluster(0, 1, |_| {}));
    press(&mut view, &[Down, Down, Enter]);
    assert_eq!(view.wanted(), Some((session_id(1), None)));
    view.show(Reading::Steps(steps(1, 1..1, "")));
    assert_has(&screen(&mut view, 80, 10), &["Nothing has happened"]);

    view.show(Reading::Steps(steps(1, 1..31, "lunch?")));
    view.show(Reading::Steps(steps(2, 31..40, "another Session's")));
    assert_eq!(view.wanted(), Some((session_id(1), Some(30))));
    let last = line_with(&screen(&mut view, 80, 10), "step 30.");
    assert_eq!(last, "00:00:30.000 1.25 s step 30. not acted on: no wake word lunch?");
    press(&mut view, &[Up]);
    view.show(Reading::Steps(steps(1, 31..61, "")));
    assert_has(&screen(&mut view, 80, 10), &["step 29."]);
    press(&mut view, &[End]);
    view.show(Reading::Steps(steps(1, 61..62, "")));
    assert_has(&screen(&mut view, 80, 10), &["step 61."]);
    press(&mut view, &[Esc]);
    assert_eq!(view.wanted(), None);
}

#[test]
fn a_lost_core_and_an_empty_cluster_are_said() {
    let mut view = showing(cluster(0, 1, |_| {}));
    view.lose_touch(Refusal::new(ErrorCode::Unavailable, "connection refused"));
    assert_has(&screen(&mut view, 80, 24), &["RECONNECTING", "connection refused", "north"]);
    view.show(Reading::Tree(ClusterView { time: at(1), nodes: Vec::new() }));
    let empty = screen(&mut view, 80, 24);
    assert!(empty.contains("No node is running") && !empty.contains("RECONNECTING"), "{empty}");
    assert_eq!(view.press(KeyEvent::new(Char('c'), KeyModifiers::CONTROL)), Some(Action::Quit));
}

fn hostile_cluster(second: u64, sessions: u64) -> ClusterView {
    let mut tree = cluster(second, sessions, |sessions| {
        let last_failure = Some(Failure { time: at(0), cause: HOSTILE.into() });
        sessions.push(ActorView {
            last_failure,
            handled: u64::MAX,
            backlog: u64::MAX,
            ..actor(7, HOSTILE, vec![])
        });
    });
    (tree.nodes[0].name, tree.nodes[0].address) = (HOSTILE.into(), Some(HOSTILE.into()));
    tree
}

fn is_safe(line: &str) -> bool {
    !line.contains(|character: char| character.is_control() || character == '\u{202e}')
}

#[test]
fn plain_output_holds_no_escape_sequence() {
    let mut lines = tree_lines(hostile_cluster(0, 30), &TimeZone::UTC);
    assert_eq!(lines.len(), 1 + 33 + 3);
    lines.push(step_line(&steps(1, 1..2, HOSTILE).items[0], &TimeZone::UTC));
    assert!(lines.iter().all(|line| is_safe(line)), "{lines:?}");
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(48))]

    #[test]
    fn no_keys_readings_or_size_make_it_panic_or_show_an_escape_sequence(
        moves in prop::collection::vec((0..24usize, 0..30u64, 0..130u16, 0..26u16), 1..40),
    ) {
        let keys = [Up, Down, Down, Left, Right, Enter, Esc, End, Home, PageUp, PageDown, Backspace];
        let keys: Vec<_> = keys.into_iter().chain("/srdy?\u{1b}".chars().map(Char)).collect();
        let mut view = showing(hostile_cluster(0, 2));
        for (choice, number, width, height) in moves {
            match (keys.get(choice), choice % 5) {
                (Some(key), _) => drop(press(&mut view, &[*key])),
                (_, 0) => view.lose_touch(Refusal::new(ErrorCode::Unavailable, HOSTILE)),
                (_, 1) => view.follow(session_id(1)),
                (_, 2) => view.show(Reading::Steps(steps(1, 1..number, HOSTILE))),
                _ => view.show(Reading::Tree(hostile_cluster(number, number))),
            }
            prop_assert!(screen(&mut view, width, height).split('\n').all(is_safe));
        }
    }
}
