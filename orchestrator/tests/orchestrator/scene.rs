//! Plays the Session actor's part: keeps the journal, and does the work that `step` asks for.

use std::{
    collections::{HashMap, VecDeque},
    sync::{LazyLock, Mutex},
};

use jarvis_memory::{Embedder, OnnxEmbedder};
use jarvis_orchestrator::*;
use jarvis_protocol::*;
use jiff::{SignedDuration, tz::TimeZone};
use serde_json::{Value, json};

use crate::{devices, remembrance::Remembrance, servers::Servers};

pub const CREATE: &str = "jira_create_issue";
pub const SEARCH: &str = "jira_search";
pub const UPDATE: &str = "jira_update_issue";
pub const MAKE_TICKET: &str = "Jarvis, create a ticket for the bug he described. Project is JX.";
pub const BUG: [&str; 2] =
    ["The checkout page crashes when the cart is empty.", "It only happens in Safari."];

pub fn embed(texts: &[String]) -> Vec<Embedding> {
    static EMBEDDER: LazyLock<OnnxEmbedder> = LazyLock::new(|| {
        let models = jarvis_providers::Models::new().unwrap();
        let load =
            async { OnnxEmbedder::load(&models.onnx_environment().await?, &models.embedding().await?) };
        tokio::runtime::Runtime::new().unwrap().block_on(load).unwrap()
    });
    static KNOWN: LazyLock<Mutex<HashMap<String, Embedding>>> = LazyLock::new(Mutex::default);
    let mut known = KNOWN.lock().unwrap();
    let missing: Vec<String> = texts.iter().filter(|text| !known.contains_key(*text)).cloned().collect();
    let fresh = EMBEDDER.embed(&missing).unwrap();
    known.extend(missing.into_iter().zip(fresh.into_iter().map(Embedding::from)));
    texts.iter().map(|text| known[text].clone()).collect()
}

pub struct Scene {
    pub state: State,
    pub settings: Settings,
    pub now: Timestamp,
    pub user: UserId,
    pub journal: Vec<Entry>,
    pub events: Vec<ServerEvent>,
    /// Started, and not yet done.
    pub work: VecDeque<(WorkId, Work)>,
    pub prompts: Vec<ModelRequest>,
    /// The model's next answers. After them, it repeats its notes or says "Hello."
    pub answers: VecDeque<Result<String, String>>,
    /// Makes the model repeat the words of its prompt that start with a Z.
    pub echoes: bool,
    /// Results to give in place of the usual ones, for the next calls of a tool.
    pub faults: VecDeque<(&'static str, ToolResult)>,
    /// Every call that reached the tracker or a device.
    pub sent: Vec<(String, Value)>,
    pub tickets: Vec<Value>,
    pub offers: Vec<Offer>,
    /// The server of every call that reached a device.
    pub reached: Vec<String>,
    /// `None` plays a Core that has no Memory.
    pub memory: Option<Remembrance>,
    pub session: Session,
    /// MCP servers besides Jira.
    pub servers: Servers,
}

impl Scene {
    pub fn new() -> Self {
        let now: Timestamp = "2026-03-02T09:00:00Z".parse().unwrap();
        let user = UserId::generate();
        let session = Session {
            id: SessionId::generate(),
            workspace: WorkspaceId::generate(),
            user,
            kind: SessionType::Background,
            status: SessionStatus::Active,
            last_seq: 0,
            created_at: now,
            updated_at: now,
            shared_after: None,
        };
        let jira = TicketServer { name: "jira".into(), site: Some("https://jira.example.com/".into()) };
        let time_zone = TimeZone::get("Europe/Berlin").unwrap();
        let settings = Settings { time_zone, ..Settings::new(jira, ModelChoices::only(4096)) };
        Self {
            state: State::settled_at(&session, 0),
            settings,
            now,
            user,
            journal: Vec::new(),
            events: Vec::new(),
            work: VecDeque::new(),
            prompts: Vec::new(),
            answers: VecDeque::new(),
            echoes: false,
            faults: VecDeque::new(),
            sent: Vec::new(),
            tickets: Vec::new(),
            offers: Vec::new(),
            reached: Vec::new(),
            memory: None,
            servers: Servers::default(),
            session,
        }
    }

    pub fn after_the_bug() -> Self {
        let mut scene = Self::new();
        scene.overhear(&BUG);
        scene
    }

    /// With a Bridge called `desk`, which is also what hears `say`.
    pub fn at_the_desk() -> Self {
        Self { offers: vec![devices::bridge("desk")], ..Self::new() }
    }

    pub fn step(&mut self, event: Event) {
        let entries = self.forgotten_at_stake();
        if !entries.is_empty() {
            self.decide(Event::Forgotten { entries });
        }
        self.decide(event);
    }

    fn decide(&mut self, event: Event) {
        let decision = step(&mut self.state, event, self.now, &self.settings);
        self.journal.extend(decision.entries);
        self.erase_late_entries();
        for effect in decision.effects {
            match effect {
                Effect::Publish(event) | Effect::Answer(event) => self.events.push(event),
                Effect::Start { id, work } => self.work.push_back((id, work)),
                Effect::Abort(id) => self.work.retain(|(started, _)| *started != id),
                Effect::Withdraw(_) | Effect::Defer => {}
            }
        }
    }

    /// Submits an input, and does none of the work.
    pub fn hear(&mut self, text: &str, level: Level, track: Option<Track>) {
        self.now += SignedDuration::from_secs(4);
        let capture =
            track.map(|track| Capture { device: "desk".into(), track, start: self.now, end: self.now });
        let link_type = if track.is_some() { LinkType::Voice } else { LinkType::Chat };
        let input = Input { level, link_type, capture, ..Input::typed(text) };
        self.submit("terminal", self.now, input);
    }

    /// Submits two seconds of speech that `device` heard end `age` ago, and does none of the work.
    pub fn hear_on(&mut self, device: &str, text: &str, age: SignedDuration) {
        let end = self.now - age;
        let start = end - SignedDuration::from_secs(2);
        let capture = Some(Capture { device: device.into(), track: Track::Microphone, start, end });
        let input = Input { link_type: LinkType::Voice, capture, ..Input::typed(text) };
        self.submit("terminal", self.now, input);
    }

    pub fn submit(&mut self, link_id: &str, arrived: Timestamp, input: Input) {
        let (connector_type, link_id) = ("test".into(), link_id.into());
        let may_be_coding = may_stop_a_run(&input.text) && !self.sent_to(code_tool::START).is_empty();
        self.step(Event::Heard { user: self.user, connector_type, link_id, arrived, input, may_be_coding });
    }

    pub fn overhear(&mut self, lines: &[&str]) {
        lines.iter().for_each(|line| self.hear(line, Level::Background, Some(Track::Loopback)));
    }

    /// Speaks to Jarvis, and returns all that it says back.
    pub fn say(&mut self, text: &str) -> String {
        self.replies_to(|scene| scene.hear(text, Level::Instruction, Some(Track::Microphone)))
    }

    pub fn write(&mut self, text: &str) -> String {
        self.replies_to(|scene| scene.hear(text, Level::Instruction, None))
    }

    pub fn wait(&mut self, seconds: i64) -> String {
        self.now += SignedDuration::from_secs(seconds);
        self.replies_to(|scene| scene.step(Event::Ticked))
    }

    pub fn replies_to(&mut self, act: impl FnOnce(&mut Self)) -> String {
        let before = self.events.len();
        act(self);
        while self.work_once() {}
        let replies = self.events[before..].iter().filter_map(|event| match event {
            ServerEvent::Message(message) if message.role == Role::Assistant => Some(message.text.as_str()),
            _ => None,
        });
        replies.collect::<Vec<_>>().join(" ")
    }

    /// Those that turns have posted, and that were neither told nor withdrawn.
    pub fn waiting_notices(&self) -> Vec<Notice> {
        let (mut posted, mut closed) = (Vec::<Notice>::new(), Vec::new());
        for entry in &self.journal {
            match entry.fact {
                Fact::NoticePosted { notice: id, member: user, due, .. }
                    if posted.iter().all(|other| other.id != id) =>
                {
                    let happening = serde_json::from_value(entry.content.clone().unwrap()).unwrap();
                    let source = Some(EntryRef { session: self.session.id, seq: entry.seq });
                    posted.push(Notice { id, user, session: self.session.id, due, happening, source });
                }
                Fact::Noticed { notice, .. } | Fact::NoticeWithdrawn { notice, .. } => closed.push(notice),
                _ => {}
            }
        }
        posted.retain(|notice| !closed.contains(&notice.id));
        posted.sort_by_key(|notice| notice.due);
        posted
    }

    /// Plays the Scheduler, and returns all that Jarvis says.
    pub fn tell_what_is_due(&mut self) -> String {
        let due =
            self.waiting_notices().into_iter().filter(|notice| notice.due <= self.now).collect::<Vec<_>>();
        due.into_iter().map(|notice| self.tell(notice)).collect::<Vec<_>>().join(" ")
    }

    pub fn happen(&mut self, happening: Happening) -> String {
        let (id, user, session) = (NoticeId::generate(), self.user, self.session.id);
        self.tell(Notice { id, user, session, due: self.now, happening, source: None })
    }

    fn tell(&mut self, notice: Notice) -> String {
        self.replies_to(|scene| {
            scene.step(Event::Noticed { notice: Box::new(notice), link_type: LinkType::Voice })
        })
    }

    pub fn folded(&self) -> State {
        let mut state = State::settled_at(&self.session, 0);
        self.journal.iter().for_each(|entry| state.apply(entry));
        state
    }

    /// Loses everything but the journal.
    pub fn restart(&mut self) {
        self.state = self.folded();
        self.work.clear();
        self.step(Event::Ticked);
    }

    pub fn work_until_call(&mut self, wanted: &str) {
        while !matches!(self.work.front(), Some((_, Work::Call { tool, .. })) if tool == wanted) {
            assert!(self.work_once(), "{wanted} was never called");
        }
    }

    pub fn work_once(&mut self) -> bool {
        let Some((work, observation)) = self.perform() else { return false };
        self.step(Event::Finished { work, observation });
        true
    }

    /// Does the next piece of work, without reporting its result.
    pub fn perform(&mut self) -> Option<(WorkId, Observation)> {
        let (id, work) = self.work.pop_front()?;
        let observation = match work {
            Work::Judge(mut judgement) => {
                judgement.supply(self.servers.catalogue.clone(), &self.calls_to(DEFAULT_TOOLS_SERVER));
                Observation::Judged(judgement.decide(&embed(&judgement.texts())))
            }
            Work::Generate(request) => {
                let echo = request
                    .messages
                    .iter()
                    .skip(1)
                    .flat_map(|message| message.text.split(' ').rfind(|word| word.starts_with('Z')));
                let echo = (self.echoes && request.schema.is_none())
                    .then(|| format!("Hello {}", echo.collect::<String>()));
                let answer =
                    self.answers.pop_front().unwrap_or_else(|| Ok(echo.unwrap_or_else(|| parrot(&request))));
                self.prompts.push(request);
                for character in answer.iter().flat_map(|text| text.chars()) {
                    self.step(Event::Streamed { work: id, text: character.into() });
                }
                answer.map_or_else(Observation::Failed, |text| Observation::ModelReplied(text, None))
            }
            Work::Call { tool, .. } if tool == ADD_ROUTING_EXAMPLE => {
                Observation::CallFinished(ToolResult::Succeeded { output: Value::Null })
            }
            Work::Call { server, tool, arguments, .. } if self.servers.has(&server, &tool) => {
                self.sent.push((tool.clone(), arguments.clone()));
                let fault = self.faults.pop_front_if(|(faulty, _)| *faulty == tool).map(|(_, result)| result);
                Observation::CallFinished(
                    fault.unwrap_or_else(|| self.servers.call(&server, &tool, &arguments)),
                )
            }
            Work::Call { server, tool, arguments, .. }
                if server == DEFAULT_TOOLS_SERVER && tool != "get_session_context" =>
            {
                Observation::CallFinished(self.use_memory(MemoryCall::read(&tool, arguments).unwrap()))
            }
            Work::Call { server, arguments, .. } if server == DEFAULT_TOOLS_SERVER => {
                let offers = if arguments["offers"] == true { self.offers.clone() } else { Vec::new() };
                let mut context = SessionContext { offers, ..self.context() };
                if arguments["notices"] == true {
                    context.notices = self.waiting_notices();
                }
                context.server_calls = self.calls_to(arguments["calls_to"].as_str().unwrap_or_default());
                self.add_memory(&mut context, serde_json::from_value(arguments).unwrap());
                Observation::CallFinished(ToolResult::Succeeded { output: json!(context) })
            }
            Work::Call { server, tool, arguments, .. } => {
                self.sent.push((tool.clone(), arguments.clone()));
                let fault = self.faults.pop_front_if(|(faulty, _)| *faulty == tool).map(|(_, result)| result);
                let is_device = server != self.settings.ticket_server.name;
                self.reached.extend(is_device.then_some(server));
                Observation::CallFinished(fault.unwrap_or_else(|| ToolResult::Succeeded {
                    output: if is_device {
                        devices::output(&tool, &arguments)
                    } else {
                        self.track(&tool, &arguments)
                    },
                }))
            }
        };
        Some((id, observation))
    }

    /// A tracker with mcp-atlassian's shapes. A search by words finds every ticket.
    pub fn track(&mut self, tool: &str, arguments: &Value) -> Value {
        if tool == SEARCH {
            let jql = arguments["jql"].as_str().unwrap();
            let is_exact = jql.starts_with("labels") || jql.starts_with("key");
            let found = self.tickets.iter().filter(|ticket| {
                !is_exact
                    || jql.contains(&ticket["key"].to_string())
                    || jql.contains(&ticket["labels"][0].to_string())
            });
            return json!({ "issues": found.collect::<Vec<_>>() });
        }
        if tool == CREATE {
            let key = format!("{}-{}", arguments["project_key"].as_str().unwrap(), 412 + self.tickets.len());
            self.tickets.push(json!({ "key": key, "summary": arguments["summary"], "description": arguments["description"] }));
        }
        let ticket = self
            .tickets
            .iter_mut()
            .rfind(|ticket| tool == CREATE || ticket["key"] == arguments["issue_key"])
            .unwrap();
        let fields = arguments["additional_fields"].as_str().or(arguments["fields"].as_str()).unwrap();
        for (field, value) in serde_json::from_str::<serde_json::Map<_, _>>(fields).unwrap() {
            match field.as_str() {
                "priority" => ticket[field] = json!({ "name": value }),
                "assignee" => ticket[field] = json!({ "display_name": value }),
                "issuetype" => ticket["issue_type"] = value,
                _ => ticket[field] = value,
            }
        }
        json!({ "issue": ticket })
    }

    pub fn sent_to(&self, tool: &str) -> Vec<&Value> {
        self.sent.iter().filter(|(sent, _)| sent == tool).map(|(_, arguments)| arguments).collect()
    }

    pub fn description(&self) -> &str {
        self.tickets.last().expect("a ticket")["description"].as_str().unwrap()
    }

    pub fn drop_reasons(&self) -> Vec<DropReason> {
        let reason = |entry: &Entry| match entry.fact {
            Fact::InputDropped { reason, .. } => Some(reason),
            _ => None,
        };
        self.journal.iter().filter_map(reason).collect()
    }

    pub fn turns(&self) -> usize {
        self.journal.iter().filter(|entry| matches!(entry.fact, Fact::TurnStarted { .. })).count()
    }

    pub fn last_outcome(&self) -> Option<Outcome> {
        self.events.iter().rev().find_map(|event| {
            if let ServerEvent::Handled { outcome, .. } = event { Some(*outcome) } else { None }
        })
    }

    fn context(&self) -> SessionContext {
        let mut context = SessionContext::default();
        for entry in &self.journal {
            match &entry.message {
                Some(message) if message.level == Level::Background => context.overheard.push(message.into()),
                Some(message) if matches!(message.role, Role::User | Role::Assistant) => {
                    context.exchange.push(message.into())
                }
                _ => {}
            }
        }
        context.calls = self.calls(|server| server != DEFAULT_TOOLS_SERVER);
        context
    }

    fn calls_to(&self, wanted: &str) -> Vec<ToolCall> {
        self.calls(|server| server == wanted)
    }

    fn calls(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<ToolCall> {
        let mut calls = Vec::new();
        for entry in &self.journal {
            let (id, status) = match entry.fact.clone() {
                Fact::CallPlanned { turn, call, member, server, tool, .. } if is_wanted(&server) => {
                    let planned = EntryRef { session: self.session.id, seq: entry.seq };
                    let (arguments, status) =
                        (entry.content.clone().unwrap_or_default(), CallStatus::Planned);
                    let planned_at = entry.time;
                    calls.push(ToolCall {
                        id: call,
                        planned,
                        turn,
                        member,
                        server,
                        tool,
                        arguments,
                        status,
                        result: None,
                        planned_at,
                    });
                    continue;
                }
                Fact::CallStarted { call, .. } => (call, CallStatus::Started),
                Fact::CallFinished { call, status, .. } => (call, status),
                _ => continue,
            };
            if let Some(call) = calls.iter_mut().find(|call| call.id == id) {
                (call.status, call.result) =
                    (status, entry.content.clone().map(|result| serde_json::from_value(result).unwrap()));
            }
        }
        calls
    }
}

/// Fills each property of the schema with its last choice, or with the first line of the notes.
fn parrot(request: &ModelRequest) -> String {
    let Some(schema) = &request.schema else { return "Hello.".into() };
    let note =
        request.messages.last().unwrap().text.lines().nth(1).unwrap_or_default().trim_start_matches("- ");
    let fill = |(name, property): (&String, &Value)| {
        (
            name.clone(),
            property["enum"].as_array().and_then(|choices| choices.last().cloned()).unwrap_or(json!(note)),
        )
    };
    Value::Object(schema["properties"].as_object().unwrap().iter().map(fill).collect()).to_string()
}

pub fn failed(error: &str) -> ToolResult {
    ToolResult::Failed { error: format!("Error calling tool 'create_issue': {error}") }
}

pub fn timed_out() -> ToolResult {
    ToolResult::Unknown { error: "no answer in 30 s".into() }
}
