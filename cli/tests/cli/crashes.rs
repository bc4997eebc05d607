//! SIGKILL at every journal boundary of a ticket's turn.
//!
//! The program has no hook for this. A deferred trigger in PostgreSQL makes one chosen COMMIT wait for a
//! lock that the test holds, and the process is killed while it waits. The test then lets that commit
//! through or throws it away, which are the two sides of the boundary.

use jarvis_gateway::local_dialer;
use jarvis_protocol::*;
use jarvis_store::Store;
use jarvis_testkit::{
    JiraFault, JiraIssue, LoopbackJira, SharedJira, TestClient, TestDatabase, eventually, has_mcp_atlassian,
};
use nix::sys::signal::Signal;
use sea_orm::sqlx::{self, AssertSqlSafe, Connection, PgConnection};
use serde_json::Value;

use crate::home::*;

const CREATE: &str = "Jarvis, create a Jira ticket for the bug he described. Project is JX.";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Commit {
    /// It happened, and its effects never ran.
    Kept,
    /// The effects of the one before it ran, and their result was never recorded.
    Lost,
}

#[derive(Debug, PartialEq)]
enum Ending {
    Done,
    NotSure,
}

/// A fresh home and database for one kill.
struct Round {
    home: Home,
    store: Store,
    owner: Member,
    admin: PgConnection,
    instruction: Input,
    _database: TestDatabase,
}

impl Round {
    async fn new(mcp_servers: &Value) -> Option<Self> {
        let (home, database) = (Home::new().await, TestDatabase::create().await?);
        home.configure(&format!("[database]\nurl = \"{}\"", database.url()));
        home.import(mcp_servers).await;
        let store = Store::open_postgres(&database.url()).await.unwrap();
        let (owner, _) = store.ensure_owner("owner", "no password").await.unwrap();
        let admin = PgConnection::connect(&database.url()).await.unwrap();
        Some(Self { home, store, owner, admin, instruction: Input::typed(CREATE), _database: database })
    }

    /// An idle `chat` runs the same Core as `up`, without loading the speech models.
    fn start_core(&self) -> Process {
        let _ = std::fs::remove_file(self.home.path("core.address"));
        self.home.start(&["chat"])
    }

    async fn join(&self, join: Join) -> TestClient {
        let dialer = local_dialer(self.home.core_address().await, self.store.clone(), self.owner);
        TestClient::join(&dialer, join, None).await
    }

    async fn overhear_and_instruct(&self) -> TestClient {
        let mut client = self.join(Join::Latest(SessionType::Background)).await;
        client.overhear(&MEETING).await;
        client.send(ClientEvent::Input(self.instruction.clone())).await;
        client
    }

    async fn journal(&self, client: &TestClient) -> Vec<Entry> {
        self.store.journal(self.owner.workspace, client.session.id, 0, 1000).await.unwrap()
    }

    async fn execute(&mut self, statements: String) {
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut self.admin).await.unwrap();
    }

    /// The last entry of each transaction of the turn.
    async fn boundaries(&mut self) -> Vec<Seq> {
        let query = sqlx::query_scalar("SELECT max(seq) FROM journal GROUP BY xmin::text ORDER BY 1");
        let all: Vec<i64> = query.fetch_all(&mut self.admin).await.unwrap();
        all[MEETING.len()..].iter().map(|seq| seq.unsigned_abs()).collect()
    }

    async fn hold_commit_of(&mut self, seq: Seq) {
        self.execute(format!(
            "SELECT pg_advisory_lock(412);
             CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
                 AS 'BEGIN PERFORM pg_advisory_xact_lock(412); RETURN NULL; END';
             CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON journal DEFERRABLE INITIALLY DEFERRED
                 FOR EACH ROW WHEN (NEW.seq = {seq}) EXECUTE FUNCTION hold()"
        ))
        .await;
    }

    async fn held_backend(&mut self) -> i32 {
        const BLOCKED: &str =
            "SELECT pid FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))";
        let look = async || sqlx::query_scalar(BLOCKED).fetch_optional(&mut self.admin).await.unwrap();
        eventually("the commit to be held", look).await
    }

    async fn settle_commit(&mut self, backend: i32, commit: Commit) {
        if commit == Commit::Lost {
            self.execute(format!("SELECT pg_terminate_backend({backend}, 60000)")).await;
        }
        // Dropping the trigger waits for the held transaction to end.
        self.execute("SELECT pg_advisory_unlock(412); DROP TRIGGER hold ON journal".into()).await;
    }

    /// Starts the Core again, and gives Jarvis's one reply. A committed instruction needs no client to be
    /// taken up; one that was lost is sent again, as any client does with what was not acknowledged.
    async fn recover(&self, earlier: &TestClient) -> (Process, TestClient, String) {
        let survived = self.journal(earlier).await;
        let messages: Vec<Message> = survived.iter().filter_map(|entry| entry.message.clone()).collect();
        let is_committed = messages.iter().any(|message| message.id == self.instruction.id);
        assert!(messages.starts_with(&earlier.messages()), "something was shown before its commit");
        let acknowledged = |event: &ServerEvent| matches!(event, ServerEvent::Accepted { input, .. } if *input == self.instruction.id);
        assert!(is_committed || !earlier.events.iter().any(acknowledged), "an accepted input was lost");

        let core = self.start_core();
        if is_committed {
            let is_over =
                |entry: &Entry| matches!(entry.fact, Fact::TurnEnded { .. } | Fact::TurnSlept { .. });
            eventually("the turn to end", async || self.journal(earlier).await.into_iter().find(is_over))
                .await;
        }
        let mut client = self.join(Join::Session(earlier.session.id)).await;
        client.send(ClientEvent::Input(self.instruction.clone())).await;
        client.answer_to(&self.instruction).await;

        let journal = self.journal(earlier).await;
        assert!(journal.starts_with(&survived), "the journal was rewritten");
        let said_by = |role| {
            let messages = journal.iter().filter_map(|entry| entry.message.clone());
            messages.filter(|message| message.role == role).map(|message| message.text).collect::<Vec<_>>()
        };
        assert_eq!(said_by(Role::User), [&MEETING[..], &[CREATE]].concat());
        (core, client, only(said_by(Role::Assistant)))
    }
}

fn judge(reply: &str, issues: Vec<JiraIssue>) -> Ending {
    assert!(issues.len() <= 1, "two tickets: {issues:#?}");
    if reply.contains("Done") {
        assert_has(reply, &[&only(issues).key]);
        Ending::Done
    } else {
        assert_has(reply, &["not sure"]);
        Ending::NotSure
    }
}

/// Also gives the entry that starts the create.
async fn boundaries_of_an_uninterrupted_turn() -> Option<(Vec<Seq>, Seq)> {
    let jira = SharedJira::take_turn().await?;
    let mut round = Round::new(&jira.mcp_config()).await?;
    let _core = round.start_core();
    let mut client = round.overhear_and_instruct().await;
    assert_eq!(judge(&client.answer_to(&round.instruction).await.text, jira.issues()), Ending::Done);
    let journal = round.journal(&client).await;
    let create = journal.iter().rfind(|entry| matches!(entry.fact, Fact::CallStarted { .. })).unwrap().seq;
    Some((round.boundaries().await, create))
}

async fn kill_at(boundary: Seq, commit: Commit) -> Ending {
    let jira = SharedJira::take_turn().await.unwrap();
    let mut round = Round::new(&jira.mcp_config()).await.unwrap();
    round.hold_commit_of(boundary).await;
    let core = round.start_core();
    let mut client = round.overhear_and_instruct().await;

    let backend = round.held_backend().await;
    core.end_with(Signal::SIGKILL).await;
    while client.next().await.is_some() {}
    round.settle_commit(backend, commit).await;
    let last = round.journal(&client).await.pop().unwrap();
    println!("killed at {boundary}, {commit:?}; the journal ends with {:?}", last.fact);
    assert!(if commit == Commit::Kept { last.seq == boundary } else { last.seq < boundary });

    let (core, _, reply) = round.recover(&client).await;
    core.finish().await.succeeded();
    let ending = judge(&reply, jira.issues());
    assert!(jira.create_requests() <= 1, "the create was sent again");
    ending
}

#[tokio::test]
async fn a_kill_at_any_boundary_gives_neither_two_tickets_nor_a_false_done() {
    let Some((boundaries, create)) = boundaries_of_an_uninterrupted_turn().await else { return };
    assert!(boundaries.len() >= 4 && boundaries.contains(&create), "{boundaries:?}");

    for boundary in boundaries {
        for commit in [Commit::Lost, Commit::Kept] {
            // Only there does the journal say that the create was started, while Jira has no ticket.
            let is_in_doubt = (boundary, commit) == (create, Commit::Kept);
            assert_eq!(
                kill_at(boundary, commit).await,
                if is_in_doubt { Ending::NotSure } else { Ending::Done }
            );
        }
    }
}

#[tokio::test]
async fn a_create_that_outlives_the_process_is_in_doubt_until_it_is_found() {
    if !has_mcp_atlassian() {
        return;
    }
    let jira = LoopbackJira::start().await;
    let Some(round) = Round::new(&jira.mcp_config()).await else { return };
    jira.set(JiraFault::HoldCreate);
    let core = round.start_core();
    let client = round.overhear_and_instruct().await;
    eventually("the create to reach Jira", async || (jira.create_requests() > 0).then_some(())).await;

    core.end_with(Signal::SIGKILL).await;

    let (core, mut client, reply) = round.recover(&client).await;
    assert_eq!(judge(&reply, jira.issues()), Ending::NotSure);
    jira.clear(JiraFault::HoldCreate);
    assert_has(&client.next_message(Role::Assistant).await.text, &[&only(jira.issues()).key]);
    assert_eq!(jira.create_requests(), 1);
    core.finish().await.succeeded();
}
