//! `jarvis doctor`: tries each part, and says what is wrong and how to mend it. It fetches nothing.

mod speed;

use anyhow::{Result, anyhow, bail, ensure};
use jarvis_audio::{DeviceKind, probe};
use jarvis_cluster::Pairing;
use jarvis_coding::Workshop;
use jarvis_gateway::local_client;
use jarvis_local_tools::{Desktop, Environment, Rules, Tool};
use jarvis_mcp::{McpClient, ServerConfig, ServerList};
use jarvis_panel::PanelFolder;
use jarvis_protocol::{ModelRequest, PromptMessage, Role, ToolResult};
use jarvis_providers::{LanguageSettings, Presence, RERANKING_MODEL, Wanted};
use serde_json::json;

use crate::{
    context::Context,
    host::{NO_NODE, answering, running_core},
    memory_models::{local_model, open_embedder},
    printer,
    settings::Settings,
    voice::{load_speech_to_text, load_voice},
};

struct Report {
    json: bool,
    problems: usize,
}

impl Report {
    /// Returns whether the check passed.
    fn require(&mut self, check: &str, found: Result<String>) -> Result<bool> {
        self.problems += usize::from(found.is_err());
        self.print(check, "problem", found)
    }

    /// For what Jarvis can run without.
    fn prefer(&self, check: &str, found: Result<String>) -> Result<bool> {
        self.print(check, "warning", found)
    }

    fn print(&self, check: &str, failure: &str, found: Result<String>) -> Result<bool> {
        let passed = found.is_ok();
        let (status, detail) =
            found.map_or_else(|error| (failure, format!("{error:#}")), |detail| ("ok", detail));
        if self.json {
            printer::json_line(&json!({ "check": check, "status": status, "detail": detail }))?;
        } else {
            printer::line(&format!("{status:<8}{check:<17} {detail}"))?;
        }
        Ok(passed)
    }
}

pub async fn run(context: &Context) -> Result<()> {
    let mut report = Report { json: context.json, problems: 0 };
    match context.settings() {
        Err(error) => drop(report.require("settings", Err(error))?),
        Ok(settings) => {
            report.require("settings", Ok(context.settings_file().display().to_string()))?;
            check_core(&mut report, context, &settings).await?;
            check_pairing(&mut report, context).await?;
            report.prefer("dashboard", check_dashboard(context))?;
            let problems = report.problems;
            check_models(&mut report, &settings).await?;
            if report.problems == problems {
                speed::check(&report, &settings).await?;
            }
            check_devices(&report, &settings)?;
            check_tools(&report, context, &settings)?;
            check_mcp(&mut report, context, &settings).await?;
        }
    }
    ensure!(report.problems == 0, "found {} problem(s)", report.problems);
    Ok(())
}

async fn check_core(report: &mut Report, context: &Context, settings: &Settings) -> Result<()> {
    let kind =
        if settings.database.url.is_some() || context.cluster.is_some() { "PostgreSQL" } else { "SQLite" };
    report.require("database", context.open_store(settings).await.map(|_| kind.into()))?;
    let listen = settings.gateway.listen;
    let core = match running_core(context).await {
        Some(address) => Ok(format!("running on {address}")),
        None if context.cluster.is_some() => Err(anyhow!(NO_NODE)),
        None => match std::net::TcpListener::bind(listen) {
            Ok(_) => Ok("not running; `jarvis up` starts it".into()),
            Err(error) => Err(anyhow!(
                "`jarvis up` cannot listen on {listen}: {error}; change `listen` under [gateway]"
            )),
        },
    };
    report.prefer("Core", core)?;
    report.require("memory index", check_index(context, settings).await).map(drop)
}

/// Only the Core opens the index, so it is the Core that is asked.
async fn check_index(context: &Context, settings: &Settings) -> Result<String> {
    let Some(gateway) = running_core(context).await else {
        return Ok("not open; the next Core checks it, and mends it from the database".into());
    };
    let store = context.open_store(settings).await?;
    let owner = store.owner().await?.ok_or_else(|| anyhow!("the Core uses another database; restart it"))?;
    super::memory::describe_index(&local_client(gateway, store, owner)?.memory_status(0).await?)
}

/// It only knocks, since a link would take the place of a running Bridge's.
async fn check_pairing(report: &mut Report, context: &Context) -> Result<()> {
    let Some(pairing) = Pairing::load(&context.home).transpose() else { return Ok(()) };
    let knocking = async {
        let pairing = pairing?;
        let addresses = pairing.addresses();
        for address in &addresses {
            if answering(address).await.is_some() {
                return Ok(format!("as `{}`; {address} takes connections", pairing.name()));
            }
        }
        bail!("nothing listens at {}; check that the Core runs, and the network", addresses.join(" or "))
    };
    report.require("pairing", knocking.await).map(drop)
}

fn check_dashboard(context: &Context) -> Result<String> {
    ensure!(jarvis_dashboard::is_built(), "this program was built without it; build with scripts/run");
    Ok(match PanelFolder::of_home(&context.home).running_port() {
        Some(port) => format!("on port {port}; `jarvis dashboard` opens it"),
        None => "not running; `jarvis up` opens it".into(),
    })
}

async fn check_models(report: &mut Report, settings: &Settings) -> Result<()> {
    let models = settings.models()?;
    let cached = |wanted: Wanted| match models.presence(wanted) {
        Presence::Ready(path) => Ok(path.display().to_string()),
        Presence::Missing => bail!("not fetched yet; run `jarvis setup`"),
        Presence::Damaged(how) => bail!("{how}; run `jarvis setup` to fetch it again"),
        Presence::Unusable(cause) => bail!(cause),
    };
    let has_runtime = report.require("ONNX Runtime", cached(Wanted::OnnxRuntime))?;
    report.require("wake word", cached(Wanted::WakeFrontEnd))?;
    let speech_to_text = async {
        if settings.hearing.url.is_none() {
            return cached(Wanted::Whisper(&settings.hearing.speech_model));
        }
        load_speech_to_text(settings).await?.transcribe(&crate::voice::tone())?;
        Ok("the server answers".into())
    };
    report.require("speech to text", speech_to_text.await)?;
    report.require("embeddings", cached(Wanted::Embedding))?;
    let embedding = async {
        let name = local_model(&settings.memory.embedding);
        let place = name.map_or(Ok("the server answers".into()), |name| cached(Wanted::Encoder(name)))?;
        if has_runtime || name.is_none() {
            let embedder = open_embedder(&settings.memory.embedding, &models).await?;
            tokio::task::spawn_blocking(move || embedder.embed_query("Hello")).await??;
        }
        Ok(place)
    };
    report.require("memory model", embedding.await)?;
    report.prefer("reranker", cached(Wanted::Encoder(RERANKING_MODEL)))?;
    let voice = async {
        let is_served = settings.speech.service()?.is_some();
        let place = if is_served {
            "the server answers".into()
        } else {
            cached(Wanted::Voice(&settings.speech.voice))?
        };
        if has_runtime || is_served {
            load_voice(settings).await?.synthesize("Ready.")?;
        }
        Ok(place)
    };
    report.require("voice", voice.await)?;
    let answers = async |language: &LanguageSettings| {
        let place = match language.server() {
            Some(_) => "the server".into(),
            None => cached(Wanted::Language(language.model.as_deref()))?,
        };
        let messages = vec![PromptMessage { role: Role::User, text: "Hello".into() }];
        let model = language.open(&models).await?;
        model
            .generate(
                ModelRequest { messages, max_tokens: 1, ..Default::default() },
                tokio::sync::mpsc::unbounded_channel().0,
            )
            .await?;
        Ok(format!("{place} answers"))
    };
    report.require("language model", answers(&settings.language).await)?;
    for (name, language) in &settings.named_models {
        report.prefer(&format!("model {name}"), answers(language).await)?;
    }
    Ok(())
}

fn check_devices(report: &Report, settings: &Settings) -> Result<()> {
    let loopback = settings.hearing.loopback.then_some(DeviceKind::Loopback);
    for kind in [DeviceKind::Microphone, DeviceKind::Speaker].into_iter().chain(loopback) {
        let found = probe(kind).map(|device| format!("{}, {} Hz", device.name, device.sample_rate));
        report.prefer(&kind.to_string(), found.map_err(Into::into))?;
    }
    Ok(())
}

fn check_tools(report: &Report, context: &Context, settings: &Settings) -> Result<()> {
    let desktop = Desktop::new(&context.home, &settings.desktop, Environment::of_this_process());
    let rules = Rules::new(&context.home, &settings.desktop);
    for tool in Tool::ALL {
        let found =
            desktop.check(tool).and_then(|found| Ok(format!("{found}; consent: {}", rules.of(tool)?.0)));
        report.prefer(tool.name(), found)?;
    }
    let workshop =
        Workshop::new(&context.home, &settings.code, &settings.desktop, Environment::of_this_process());
    report.prefer("coding agent", workshop.find_git().and_then(|_| workshop.find_agent())).map(drop)
}

async fn check_mcp(report: &mut Report, context: &Context, settings: &Settings) -> Result<()> {
    let (servers, ticket_server) = match settings.mcp_servers(&context.home) {
        Ok(found) => found,
        Err(error) => return report.require("MCP servers", Err(error)).map(drop),
    };
    for listing in ServerList::load(&context.home)?.listings() {
        if let Some(problem) = listing.problem {
            report.require(&format!("MCP {}", listing.name), Err(anyhow!(problem)))?;
        }
    }
    // One that only Users and Workspaces have credentials for is tried with `jarvis mcp tools`.
    for server in servers.iter().filter(|server| !matches!(server.held_by(jarvis_mcp::Owner::Home), Ok(None)))
    {
        let found = try_server(server, server.name == ticket_server.name, settings).await;
        report.require(&format!("MCP {}", server.name), found)?;
    }
    Ok(())
}

/// A Jira server starts even with a wrong address or token, so it is asked for something too.
async fn try_server(server: &ServerConfig, keeps_tickets: bool, settings: &Settings) -> Result<String> {
    let deadline = settings.mcp.start_deadline();
    let client = McpClient::connect(server, deadline).await?;
    let mut found =
        Ok(format!("{} tools{}", client.tools().len(), if keeps_tickets { "; tickets go here" } else { "" }));
    if keeps_tickets
        && let ToolResult::Failed { error } | ToolResult::NotSent { error } | ToolResult::Unknown { error } =
            client.call("jira_search", json!({ "jql": "labels = \"jarvis\"", "limit": 1 }), deadline).await
    {
        found = Err(anyhow!("it starts, but cannot search: {error}; check its address and token"));
    }
    client.close().await;
    found
}
