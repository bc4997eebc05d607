//! A short run of `scripts/bench failover`: each kind of fault twice, with no claim about time.

use std::path::Path;

use jarvis_testkit::{
    PostgresServer,
    failover::{self, Kind, Line, Plan},
    skip,
};

use crate::home::Home;

#[tokio::test]
async fn nothing_is_lost_or_done_twice_under_any_kind_of_fault() {
    if PostgresServer::programs().is_none() {
        return skip("PostgreSQL is not installed");
    }
    // Leases run out by themselves when other tests take the cores.
    let _machine = Home::alone().await;
    let plan = Plan { seed: 412, faults: 2 * Kind::ALL.len(), sessions_per_node: 1 };

    let report = failover::run(Path::new(env!("CARGO_BIN_EXE_jarvis")), &plan).await.unwrap();

    assert!(report.breaches.is_empty(), "{:#?}\nThe logs are in {:?}", report.breaches, report.logs);
    assert_eq!(report.survived.len(), plan.faults);
    assert!(report.history.sent().any(|sent| matches!(sent.line, Line::Chat(_))), "no chat turn ran");
    assert!(report.replies().confirmed > 0, "no ticket was made");
}
