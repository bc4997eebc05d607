//! The inspector's way to a Core that is in no cluster: this process is the only node.

use futures::{FutureExt, future::BoxFuture};
use jarvis_gateway::Operator;
use jarvis_protocol::*;

const NAME: &str = "local";

pub struct LoneNode;

impl Operator for LoneNode {
    fn snapshot(&self) -> BoxFuture<'_, Result<ClusterView, Refusal>> {
        let node = NodeView {
            name: NAME.into(),
            kind: NodeKind::Core,
            state: NodeState::Up,
            address: None,
            actors: jarvis_supervisor::inspect(),
        };
        async { Ok(ClusterView { time: Timestamp::now(), nodes: vec![node] }) }.boxed()
    }

    fn restart(&self, node: String, actor: String) -> BoxFuture<'_, Result<(), Refusal>> {
        async move {
            check(&node)?;
            jarvis_supervisor::restart(&actor).then_some(()).ok_or_else(|| {
                let message = format!(
                    "no supervised actor `{actor}` is running on `{node}`; `jarvis inspect` lists them"
                );
                Refusal::new(ErrorCode::NotFound, message)
            })
        }
        .boxed()
    }

    fn drain(&self, node: String, draining: bool) -> BoxFuture<'_, Result<(), Refusal>> {
        async move {
            check(&node)?;
            if draining {
                let message = "this Core is in no cluster, so no other node could take its Sessions";
                return Err(Refusal::new(ErrorCode::Malformed, message));
            }
            Ok(())
        }
        .boxed()
    }
}

fn check(node: &str) -> Result<(), Refusal> {
    if node == NAME {
        return Ok(());
    }
    Err(Refusal::new(ErrorCode::NotFound, format!("there is no node `{node}`; the only one is `{NAME}`")))
}
