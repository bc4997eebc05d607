//! Synthesised speech: the name, and the near misses that no public recording holds.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use jarvis_audio::{AudioFile, Piper, SAMPLE_RATE, write_wav};
use jarvis_providers::Models;
use ort::environment::Environment;

use crate::clips::{VOICES, clips_in, hash, say};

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

pub struct Speech {
    pub names: Vec<Vec<f32>>,
    pub names_in_phrases: Vec<Vec<f32>>,
    pub near_misses: Vec<Vec<f32>>,
    pub other_phrases: Vec<Vec<f32>>,
    /// Changes with the texts and the seed.
    pub key: u64,
}

impl Speech {
    /// Piper's variation takes no seed, so the cache is also what makes a second run repeat the first.
    pub async fn cached(cache: &Path, models: &Models, environment: &Environment, seed: u64) -> Result<Self> {
        let mut voices = Vec::new();
        for name in VOICES {
            voices.push(Piper::load(environment, &models.voice(name).await?)?);
        }
        let key = hash(format!("{seed}{NEAR_MISSES}{BEFORE}{AFTER}{ORDINARY}{VARIANTS}").as_bytes());
        let folder = cache.join(format!("speech-{key:016x}"));
        let kind = |name: &str, count: usize, text: fn(&mut Rng) -> String| -> Result<Vec<Vec<f32>>> {
            eprintln!("Synthesising {name}");
            std::fs::create_dir_all(folder.join(name))?;
            for number in 0..count {
                let path = folder.join(name).join(format!("{number:04}.wav"));
                let mut rng = Rng::with_seed(hash(format!("{seed}{name}{number}").as_bytes()));
                if !path.exists() {
                    let (text, partial) = (text(&mut rng), path.with_extension("partial"));
                    match voices.get(number % 5) {
                        Some(voice) => write_wav(&partial, &say(voice, &text)?, SAMPLE_RATE)?,
                        None => espeak(&text, &partial, &mut rng)?,
                    }
                    std::fs::rename(partial, path)?;
                }
            }
            clips_in(&folder, name)?.iter().map(|clip| Ok(AudioFile::read(clip)?)).collect()
        };
        Ok(Self {
            names: kind("names", 150, |rng| alone("Jarvis", rng))?,
            names_in_phrases: kind("names-in-phrases", 250, |rng| in_phrase("Jarvis", rng))?,
            near_misses: kind("near-misses", 450, |rng| alone(pick(NEAR_MISSES, rng), rng))?,
            other_phrases: kind("other-phrases", 400, other_phrase)?,
            key,
        })
    }
}

fn pick(list: &'static str, rng: &mut Rng) -> &'static str {
    rng.choice(list.split(',').collect::<Vec<_>>()).unwrap_or_default()
}

fn alone(word: &str, rng: &mut Rng) -> String {
    format!("{word}{}", [".", ",", ",", "?", "!"][rng.usize(..5)])
}

fn in_phrase(word: &str, rng: &mut Rng) -> String {
    let (before, after) = (pick(BEFORE, rng), pick(AFTER, rng));
    match rng.u8(..4) {
        0 => format!("{before} {word}."),
        1 => format!("{word} {after}"),
        2 => format!("{word}, {after}"),
        _ => format!("{before} {word} {after}"),
    }
}

fn other_phrase(rng: &mut Rng) -> String {
    if rng.u8(..3) > 0 {
        return in_phrase(pick(NEAR_MISSES, rng), rng);
    }
    let mut words: Vec<&str> = ORDINARY.split_whitespace().collect();
    rng.shuffle(&mut words);
    words[..6].join(" ")
}

fn espeak(text: &str, to: &Path, rng: &mut Rng) -> Result<()> {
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
