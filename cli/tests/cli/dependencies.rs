//! Dependencies: their direction, their licences, and those of a Core-only build.

use std::{
    collections::{BTreeMap, BTreeSet},
    process::Command,
};

use serde_json::Value;

const SQL: &[&str] = &["sea-orm", "sea-query", "sqlx", "jarvis-store", "jarvis-migrations"];
const ACTORS: &[&str] = &["ractor", "jarvis-actors", "jarvis-supervisor"];
const NETWORK: &[&str] = &["tokio", "mio", "socket2", "hyper", "reqwest", "rmcp", "jarvis-client"];
const TURNS: &[&str] = &["jarvis-orchestrator", "jarvis-actors"];
const ROUTES: &[&str] = &["warp", "jarvis-gateway"];
const CHANNELS: &[&str] = &["jarvis-client", "jarvis-bridge", "jarvis-gateway"];
const ENGINES: &[&str] = &["llama-cpp-2", "whisper-rs"];

/// Not even through another crate.
const NEVER_KNOWS: &[(&str, &[&[&str]])] = &[
    ("jarvis-protocol", &[NETWORK, SQL, ACTORS]),
    ("jarvis-periods", &[NETWORK, SQL, ACTORS, TURNS]),
    ("jarvis-orchestrator", &[ACTORS, SQL, NETWORK]),
    ("jarvis-actors", &[ROUTES, ENGINES]),
    ("jarvis-supervisor", &[TURNS, SQL]),
    ("jarvis-store", &[ACTORS, TURNS]),
    ("jarvis-migrations", &[ACTORS, TURNS]),
    ("jarvis-memory", &[ACTORS, CHANNELS]),
    ("jarvis-audio", &[ACTORS, TURNS, SQL, CHANNELS]),
    ("jarvis-transcripts", &[NETWORK, SQL, ACTORS, TURNS]),
    ("jarvis-cluster", &[TURNS, SQL, ROUTES]),
    ("jarvis-local-tools", &[TURNS, SQL, ROUTES, ACTORS]),
    ("jarvis-coding", &[TURNS, SQL, ROUTES, ACTORS]),
    ("jarvis-webhooks", &[TURNS, SQL, ROUTES, ACTORS]),
    ("jarvis-bridge", &[SQL, TURNS, ROUTES]),
    ("jarvis-providers", &[SQL, TURNS, CHANNELS, ENGINES]),
    ("jarvis-worker", &[SQL, TURNS, CHANNELS]),
    ("jarvis-mcp", &[TURNS, ACTORS, SQL]),
    ("jarvis-gateway", &[TURNS, ACTORS, &["jarvis-providers"]]),
    ("jarvis-dashboard", &[TURNS, ACTORS, SQL, CHANNELS]),
    ("jarvis-panel", &[TURNS, ACTORS, SQL]),
    ("jarvis-channels", &[TURNS, ACTORS, SQL, &["jarvis-gateway", "jarvis-bridge"]]),
    ("jarvis-client", &[TURNS, ACTORS, SQL, ROUTES]),
    ("jarvis-on-demand", &[NETWORK, SQL, ACTORS]),
    ("jarvis-update", &[TURNS, ACTORS, SQL, CHANNELS]),
    ("jarvis", &[]),
];

/// Only through the crate that owns it.
const NEVER_NAMES: &[(&str, &[&str])] = &[
    ("jarvis-gateway", &["sea-orm", "sea-query", "sqlx"]),
    ("jarvis-actors", &["sea-orm", "sqlx", "rmcp", "reqwest", "ort", "hf-hub"]),
    ("jarvis", &["sea-orm", "sqlx", "ractor", "warp", "rmcp"]),
];

const NOT_SHIPPED: [&str; 3] = ["jarvis-testkit", "jarvis-bench", "jarvis-fuzz"];

/// Each package's normal dependencies on this platform, by name.
struct Graph {
    direct: BTreeMap<String, BTreeSet<String>>,
    members: Vec<String>,
}

impl Graph {
    fn load() -> Self {
        let metadata = metadata();
        let names: BTreeMap<_, _> =
            list(&metadata["packages"]).map(|package| (package["id"].as_str(), &package["name"])).collect();
        let name = |id: &Value| names[&id.as_str()].as_str().unwrap().to_owned();
        let mut direct: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for node in list(&metadata["resolve"]["nodes"]) {
            let normal = list(&node["deps"])
                .filter(|edge| list(&edge["dep_kinds"]).any(|use_| use_["kind"].is_null()));
            direct.entry(name(&node["id"])).or_default().extend(normal.map(|edge| name(&edge["pkg"])));
        }
        Self { direct, members: list(&metadata["workspace_members"]).map(name).collect() }
    }

    /// Everything that `package` depends on, each with a chain that leads to it.
    fn reach(&self, package: &str) -> BTreeMap<&str, String> {
        let (mut reached, mut open) = (BTreeMap::new(), vec![(package, package.to_owned())]);
        while let Some((package, chain)) = open.pop() {
            for next in &self.direct[package] {
                reached.entry(next.as_str()).or_insert_with(|| {
                    open.push((next, format!("{chain} → {next}")));
                    format!("{chain} → {next}")
                });
            }
        }
        reached
    }
}

fn cargo(arguments: &[&str]) -> String {
    let output =
        Command::new(env!("CARGO")).args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn metadata() -> Value {
    serde_json::from_str(&cargo(&[
        "metadata",
        "--format-version=1",
        "--offline",
        "--filter-platform=host-tuple",
    ]))
    .unwrap()
}

fn list(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().unwrap().iter()
}

#[test]
fn no_crate_depends_on_what_it_must_never_know() {
    let graph = Graph::load();
    let mut breaches = Vec::new();
    for (package, groups) in NEVER_KNOWS {
        let reached = graph.reach(package);
        for forbidden in groups.concat().into_iter().chain(NOT_SHIPPED) {
            assert!(graph.direct.contains_key(forbidden), "no package is called {forbidden}");
            breaches.extend(reached.get(forbidden).cloned());
        }
    }
    for (package, forbidden) in NEVER_NAMES {
        let named = forbidden.iter().filter(|name| graph.direct[*package].contains(**name));
        breaches.extend(named.map(|name| format!("{package} → {name}")));
    }
    assert_eq!(breaches, [""; 0]);

    assert!(graph.reach("jarvis").contains_key("sqlx"), "indirect dependencies are not being followed");
    for member in &graph.members {
        let has_rule = NEVER_KNOWS.iter().any(|(package, _)| package == member);
        assert!(has_rule || NOT_SHIPPED.contains(&member.as_str()), "say what {member} never knows");
    }
}

/// Each lets Jarvis be shipped under its own. MPL-2.0 and OFL-1.1 bind only changes to their own files.
const LICENCES: &str = "0BSD Apache-2.0 BSD-2-Clause BSD-3-Clause BSL-1.0 CC0-1.0 CDLA-Permissive-2.0 ISC MIT MIT-0 \
    MPL-2.0 NCSA OFL-1.1 Unicode-3.0 Unlicense WTFPL Zlib";

/// Stricter than SPDX: it reads every `AND` as the outermost operator.
fn is_allowed(expression: &str) -> bool {
    let is_listed = |name: &str| LICENCES.split_whitespace().any(|allowed| allowed == name);
    expression.split(" AND ").all(|choice| choice.split([' ', '/', '(', ')']).any(is_listed))
}

#[test]
fn every_dependency_has_a_licence_that_lets_it_be_shipped() {
    assert!(!is_allowed("GPL-3.0-only") && !is_allowed("MIT AND GPL-2.0-only") && !is_allowed(""));
    let page: Value = serde_json::from_str(include_str!("../../../dashboard/package-lock.json")).unwrap();
    let of_page = page["packages"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, package)| !path.is_empty() && package["dev"] != true);
    let metadata = metadata();
    let crates = list(&metadata["packages"]).map(|package| (package["name"].to_string(), package));
    let mut refused = Vec::from_iter(of_page.map(|(path, package)| (path.clone(), package)).chain(crates));
    refused.retain(|(_, package)| !is_allowed(package["license"].as_str().unwrap_or_default()));
    assert_eq!(Vec::from_iter(refused.into_iter().map(|(name, _)| name)), [""; 0]);
}

#[test]
fn a_core_only_build_needs_no_audio_or_desktop_library() {
    let system_libraries = |flags: &[&str]| {
        let tree = cargo(
            &[&["tree", "--offline", "--package=jarvis", "--edges=normal", "--prefix=none"], flags].concat(),
        );
        ["cpal ", "alsa-sys ", "enigo ", "xkbcommon "].iter().filter(|name| tree.contains(*name)).count()
    };
    assert!(system_libraries(&[]) > 0);
    assert_eq!(system_libraries(&["--no-default-features"]), 0);
}
