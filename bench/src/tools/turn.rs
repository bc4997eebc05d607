//! Playing one request through the product's `step`, with the real embedder and model, and no server.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
};

use anyhow::Result;
use jarvis_memory::{Embedder, OnnxEmbedder};
use jarvis_orchestrator::*;
use jarvis_protocol::*;
use serde_json::{Value, json};

use super::model::KeptModel;

/// Fixed, since prompts name the day and their answers are kept.
const NOW: &str = "2026-03-02T09:00:00Z";

pub struct Player {
    pub model: KeptModel,
    pub embedder: OnnxEmbedder,
    pub embedded: HashMap<String, Embedding>,
}

pub struct Connected {
    settings: Settings,
    tools: Vec<ServerTool>,
    catalogue: Arc<Catalogue>,
}

impl Connected {
    pub fn to(tools: Vec<ServerTool>, context_tokens: usize) -> Self {
        let jira = TicketServer { name: "jira".into(), site: None };
        let mut settings = Settings::new(jira, ModelChoices::only(context_tokens));
        settings.other_servers = tools.iter().map(|tool| tool.server.clone()).collect();
        settings.other_servers.dedup();
        settings.github_server = settings.other_servers.iter().find(|name| *name == "github").cloned();
        settings.tickets.project = Some("JX".into());
        Self { settings, catalogue: Catalogue::new(tools.clone(), Vec::new()).into(), tools }
    }

    fn is_write(&self, server: &str, tool: &str) -> bool {
        match self.tools.iter().find(|known| known.server == server && known.schema.name == tool) {
            Some(known) => known.claim != ToolClaim::Reads,
            None => server != DEFAULT_TOOLS_SERVER && tool != "jira_search",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    /// The model answers only which route or tool, and fails every later prompt.
    Routed,
    /// It answers everything but prompts for free text.
    Called,
}

#[derive(Debug, Default)]
pub struct Played {
    pub agent: String,
    /// The five best tools, as `SERVER/TOOL`.
    pub nearest: Vec<String>,
    /// The first call of a connected tool that was planned, whether or not it then needed approval.
    pub planned: Option<(String, Value)>,
    pub started_a_write: bool,
    pub asked: bool,
    pub prompts: usize,
}

impl Player {
    pub async fn play(&mut self, connected: &Connected, request: &str, until: Until) -> Result<Played> {
        let (now, user, settings): (Timestamp, _, _) =
            (NOW.parse()?, UserId::generate(), &connected.settings);
        let session = Session {
            id: SessionId::generate(),
            workspace: WorkspaceId::generate(),
            user,
            kind: SessionType::Chat,
            status: SessionStatus::Active,
            last_seq: 0,
            created_at: now,
            updated_at: now,
            shared_after: None,
        };
        let (mut state, mut replayed) = (State::settled_at(&session, 0), State::settled_at(&session, 0));
        let (connector_type, link_id, input) = ("bench".into(), "bench".into(), Input::typed(request));
        let mut events = VecDeque::from([Event::Heard {
            user,
            connector_type,
            link_id,
            arrived: now,
            input,
            may_be_coding: false,
        }]);
        let mut played = Played::default();
        while let Some(event) = events.pop_front() {
            let decision = step(&mut state, event, now, settings);
            for entry in &decision.entries {
                if matches!(entry.fact, Fact::TurnEnded { .. } | Fact::QuestionAsked { .. }) {
                    played.agent = agent_at_work(&replayed, now, settings).unwrap_or_default();
                }
                replayed.apply(entry);
                played.note(entry, settings);
            }
            for effect in decision.effects {
                let Effect::Start { id, work } = effect else { continue };
                let observation = self.perform(connected, work, until, &mut played).await?;
                events.push_back(Event::Finished { work: id, observation });
            }
        }
        Ok(played)
    }

    async fn perform(
        &mut self,
        connected: &Connected,
        work: Work,
        until: Until,
        played: &mut Played,
    ) -> Result<Observation> {
        Ok(match work {
            Work::Judge(mut judgement) => {
                judgement.supply(connected.catalogue.clone(), &[]);
                Observation::Judged(judgement.decide(&self.embed(&judgement.texts())?))
            }
            Work::Generate(request) => {
                let chooses =
                    |schema: &Value| ["route", "tool"].iter().any(|name| schema["required"] == json!([name]));
                if !request.schema.as_ref().is_some_and(|schema| until == Until::Called || chooses(schema)) {
                    return Ok(Observation::Failed("The benchmark needs no answer.".into()));
                }
                played.prompts += 1;
                let reply = self.model.reply(request, |_| false).await?;
                reply.map_or_else(Observation::Failed, |text| Observation::ModelReplied(text, None))
            }
            Work::Call { tool, arguments, .. } if tool == GET_SESSION_CONTEXT => {
                // An empty Memory, and no history.
                let recalled = arguments.get("recall").map(|_| Ok(Recollection::default()));
                Observation::CallFinished(ToolResult::Succeeded {
                    output: json!(SessionContext { recalled, ..Default::default() }),
                })
            }
            Work::Call { server, tool, .. } => {
                played.started_a_write |= connected.is_write(&server, &tool);
                Observation::CallFinished(ToolResult::NotSent { error: "the benchmark has no server".into() })
            }
        })
    }

    fn embed(&mut self, texts: &[String]) -> Result<Vec<Embedding>> {
        let new: Vec<String> =
            texts.iter().filter(|text| !self.embedded.contains_key(*text)).cloned().collect();
        let vectors = self.embedder.embed(&new)?;
        self.embedded.extend(new.into_iter().zip(vectors.into_iter().map(Embedding::from)));
        Ok(texts.iter().map(|text| self.embedded[text].clone()).collect())
    }
}

impl Played {
    fn note(&mut self, entry: &Entry, settings: &Settings) {
        let content = entry.content.clone().unwrap_or_default();
        match &entry.fact {
            Fact::Judged { step, .. } if step == "route" => {
                self.nearest =
                    serde_json::from_value(content["outside"]["nearest"].clone()).unwrap_or_default();
            }
            Fact::CallPlanned { server, tool, .. } if settings.other_servers.contains(server) => {
                self.planned.get_or_insert((tool.clone(), content));
            }
            Fact::QuestionAsked { .. } => self.asked = true,
            _ => {}
        }
    }
}
