//! Line picking on the text of long meetings that the talk model was not trained on.

use std::path::Path;

use serde::Deserialize;

use crate::scene::*;

#[derive(Deserialize)]
struct Meeting {
    instruction: String,
    facts: Vec<Vec<String>>,
    forbidden: Vec<String>,
    lines: Vec<String>,
}

/// The facts that its ticket lacks, and the forbidden words that it holds.
fn faults(path: &Path) -> Vec<String> {
    let meeting: Meeting = toml::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let mut scene = Scene::new();
    scene.overhear(&meeting.lines.iter().map(|line| &line["A: ".len()..]).collect::<Vec<_>>());
    let reply = scene.say(&meeting.instruction);
    if !reply.starts_with("Done.") {
        return vec![reply];
    }
    let ticket = scene.description().to_lowercase();
    let holds = |word: &String| ticket.split(|it: char| !it.is_alphanumeric()).any(|said| said == word);
    let missing = meeting.facts.iter().filter(|spellings| !spellings.iter().any(holds));
    let leaked = meeting.forbidden.iter().filter(|word| holds(word)).map(|word| format!("leaked {word}"));
    missing.map(|spellings| format!("missed {}", spellings[0])).chain(leaked).collect()
}

#[test]
fn most_long_meetings_give_every_fact_and_nothing_else() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/meetings/check");
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let results = paths.iter().map(|path| (path.file_stem().unwrap(), faults(path)));
    let wrong: Vec<_> = results.filter(|(_, faults)| !faults.is_empty()).collect();
    println!("{} of {} are right. Wrong: {wrong:?}", paths.len() - wrong.len(), paths.len());
    assert!(paths.len() >= 20 && wrong.len() * 4 <= paths.len());
}
