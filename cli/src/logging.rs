//! The log on standard error, and traces for an OpenTelemetry collector.

use std::io::IsTerminal;

use anyhow::{Context as _, Result};
use jarvis_protocol::TRACES;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use serde::Deserialize;
use tracing::{Level, Metadata};
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{FilterExt, filter_fn},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogSettings {
    pub format: Format,
    /// `JARVIS_LOG` comes before it.
    filter: Option<String>,
    /// Where a collector takes OTLP over HTTP.
    pub traces_url: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Dropping it sends the last traces.
pub struct Logging(Option<SdkTracerProvider>);

impl Logging {
    pub fn start(settings: &LogSettings) -> Result<Self> {
        let usual = if settings.format == Format::Json { "off,jarvis=info" } else { "off,jarvis=warn" };
        let filter = EnvFilter::try_from_env("JARVIS_LOG")
            .or_else(|_| EnvFilter::try_new(settings.filter.as_deref().unwrap_or(usual)))
            .context("`filter` under [log] is unreadable; write one such as \"jarvis=debug\"")?;
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        let lines = match settings.format {
            Format::Text => lines.with_target(false).with_ansi(std::io::stderr().is_terminal()).boxed(),
            Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        let provider = settings.traces_url.as_deref().map(exporting_to).transpose()?;
        let traces = provider.as_ref().map(|provider| {
            let is_exported = filter_fn(|what| what.is_span() && what.target() == TRACES);
            tracing_opentelemetry::layer()
                .with_tracer(provider.tracer("jarvis"))
                .with_location(false)
                .with_filter(is_exported)
        });
        tracing_subscriber::registry()
            .with(lines.with_filter(filter.and(filter_fn(is_harmless))))
            .with(traces)
            .init();
        Ok(Self(provider))
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        let _ = self.0.take().map(|provider| provider.shutdown());
    }
}

/// Below a warning, libraries quote frames, queries and headers.
fn is_harmless(what: &Metadata) -> bool {
    what.target().starts_with("jarvis") || *what.level() <= Level::WARN
}

fn exporting_to(url: &str) -> Result<SdkTracerProvider> {
    let exporter = SpanExporter::builder().with_http().with_endpoint(url).build();
    let exporter = exporter
        .ok()
        .context("`traces_url` under [log] is not a URL such as http://localhost:4318/v1/traces")?;
    let resource = Resource::builder().with_service_name("jarvis").build();
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build())
}
