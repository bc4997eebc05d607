//! Phrases to synthesise, and the many voices of espeak-ng.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

const NEAR_MISSES: &str = "service,Travis,harvest,jars,nervous,Davis,Mavis,Marvin,Harvey,Java,JavaScript,drivers,\
    garbage,office,justice,Paris,Elvis,Charles,Charlie's,carve this,starve us,jar of,jargon,Jason,Janice,Jerry's,\
    Jira,Jenkins,George's,charges,canvas,purpose,surface,obvious,novice,jealous,gorgeous,Marcus,Doris,Curtis,\
    servers,services,Chavez,Norris,the jar is,the job is,the car is,Java is,artist,largest,harness,Jarrod,\
    a virus,Darius,Harris,Jonas,enormous,Travis,service,harvest";
const BEFORE: &str =
    "hey,okay,thanks,I told,ask,the,about,a ticket,is it,please,open it,we need,and then,that bug";
const AFTER: &str =
    "create a,did you,what is,stop,is slow,for the,can you,open the,about it,please,make a,find";
const ORDINARY: &str = "create ticket project login page crashes button release Friday database timeout error \
    server request review branch deploy priority template describe standard customer browser yesterday change \
    search update should would could there because people meeting coffee weekend seven twelve just job large \
    charge visit very this give us various message version java journal average archive device advice focus \
    status access process previous the a for of is and you we";
const ACCENTS: [&str; 7] = ["en-us", "en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-us-nyc"];
const VARIANTS: &str = "m1,m2,m3,m4,m5,m6,m7,f1,f2,f3,f4,f5,klatt,klatt2,klatt3,Andy,Annie,linda,paul,steph";

fn pick(list: &'static str, rng: &mut Rng) -> &'static str {
    rng.choice(list.split(',').collect::<Vec<_>>()).unwrap_or_default()
}

pub fn alone(word: &str, rng: &mut Rng) -> String {
    format!("{word}{}", [".", ",", ",", "?", "!"][rng.usize(..5)])
}

pub fn in_phrase(word: &str, rng: &mut Rng) -> String {
    let (before, after) = (pick(BEFORE, rng), pick(AFTER, rng));
    match rng.u8(..4) {
        0 => format!("{before} {word}."),
        1 => format!("{word} {after}"),
        2 => format!("{word}, {after}"),
        _ => format!("{before} {word} {after}"),
    }
}

/// A word that sounds like "Jarvis".
pub fn near_miss(rng: &mut Rng) -> &'static str {
    pick(NEAR_MISSES, rng)
}

/// It changes with the words and voices, and so can name a cache.
pub fn repertoire() -> String {
    [NEAR_MISSES, BEFORE, AFTER, ORDINARY, VARIANTS].concat()
}

pub fn ordinary(rng: &mut Rng) -> String {
    let mut words: Vec<&str> = ORDINARY.split_whitespace().collect();
    rng.shuffle(&mut words);
    words[..6].join(" ")
}

pub fn espeak(text: &str, to: &Path, rng: &mut Rng) -> Result<()> {
    let accent = ACCENTS[rng.usize(..ACCENTS.len())];
    let voice = if rng.u8(..5) == 0 { accent.into() } else { format!("{accent}+{}", pick(VARIANTS, rng)) };
    let status = Command::new("espeak-ng")
        .args(["-v", &voice, "-s", &rng.u32(125..200).to_string(), "-p", &rng.u32(30..70).to_string(), "-w"])
        .arg(to)
        .arg(text)
        .status()
        .context("cannot run espeak-ng; install it")?;
    ensure!(status.success(), "espeak-ng failed with the voice {voice}");
    Ok(())
}
