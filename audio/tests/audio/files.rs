//! Decoding and resampling.

use std::{
    f32::consts::TAU,
    path::{Path, PathBuf},
    process::Command,
};

use jarvis_audio::{AudioFile, FileProblem, Resampler, SAMPLE_RATE, write_wav};
use proptest::prelude::*;

fn tone(hertz: f32, rate: u32, seconds: u32) -> Vec<f32> {
    (0..rate * seconds).map(|at| (at as f32 / rate as f32 * hertz * TAU).sin() * 0.5).collect()
}

fn loudness(samples: &[f32]) -> f32 {
    (samples.iter().map(|sample| sample * sample).sum::<f32>() / samples.len() as f32).sqrt()
}

fn assert_is_tone(samples: &[f32], name: &str) {
    let seconds = samples.len() as f32 / SAMPLE_RATE as f32;
    assert!((3.95..4.2).contains(&seconds), "{name} lasts {seconds} s");
    let second = &samples[16_000..32_000];
    let cycles = second.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    assert!((438..=442).contains(&cycles), "{name} is at {cycles} Hz");
    assert!((0.1..0.4).contains(&loudness(second)), "{name} is at {}", loudness(second));
}

/// Four seconds of 440 Hz, encoded by ffmpeg. Reports a skip without it.
fn encoded(folder: &Path, name: &str, arguments: &str) -> Option<PathBuf> {
    let (source, path) = (folder.join("source.wav"), folder.join(name));
    write_wav(&source, &tone(440.0, 44_100, 4), 44_100).unwrap();
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(["-nostdin", "-y", "-v", "error", "-i"])
        .arg(source)
        .args(arguments.split_whitespace())
        .arg(&path);
    let Ok(status) = ffmpeg.status() else {
        jarvis_testkit::skip("ffmpeg is not installed");
        return None;
    };
    assert!(status.success(), "ffmpeg could not write {name}");
    Some(path)
}

fn problem(path: &Path) -> FileProblem {
    let error = AudioFile::read(path).map(|samples| samples.len()).unwrap_err();
    assert!(error.to_string().starts_with(&path.display().to_string()), "{error}");
    error.problem
}

#[test]
fn every_format_rate_and_channel_count_gives_the_same_sound() {
    let folder = tempfile::tempdir().unwrap();
    for (name, arguments) in [
        ("plain.wav", ""),
        ("phone.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("studio.WAV", "-ar 96000 -ac 2 -c:a pcm_s24le"),
        ("float.wav", "-ar 22050 -c:a pcm_f32le"),
        ("a.flac", "-ar 48000 -ac 2"),
        ("a.mp3", "-ac 2"),
        ("untagged.mp3", "-q:a 4 -write_xing 0"),
        ("a.ogg", "-ac 2 -c:a vorbis -strict -2"),
        ("a.m4a", "-ar 48000 -ac 2"),
        ("lossless.m4a", "-c:a alac"),
        ("misnamed.wav", "-f mp3"),
    ] {
        let Some(path) = encoded(folder.path(), name, arguments) else { return };
        assert_is_tone(&AudioFile::read(path).unwrap(), name);
    }
}

#[test]
fn a_wav_written_to_a_pipe_is_not_taken_for_truncated() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_wav(file.path(), &tone(440.0, 22_050, 4), 22_050).unwrap();
    let mut bytes = std::fs::read(file.path()).unwrap();
    for (riff, data) in [(u32::MAX, u32::MAX), (0x7fff_f024, 0x7fff_f000)] {
        bytes[4..8].copy_from_slice(&riff.to_le_bytes());
        bytes[40..44].copy_from_slice(&data.to_le_bytes());
        std::fs::write(file.path(), &bytes).unwrap();
        assert_is_tone(&AudioFile::read(file.path()).unwrap(), "the stream");
    }
}

#[test]
fn a_truncated_file_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.wav", "a.flac", "a.mp3", "a.m4a"] {
        let Some(path) = encoded(folder.path(), name, "") else { return };
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        let found = problem(&path);
        assert!(matches!(found, FileProblem::Truncated { .. } | FileProblem::Broken(_)), "{name}: {found}");
    }
}

#[test]
fn what_is_not_audio_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wav");
    assert!(matches!(problem(&path), FileProblem::Unreadable(_)));
    assert!(matches!(problem(folder.path()), FileProblem::Folder));
    std::fs::write(&path, "").unwrap();
    assert!(matches!(problem(&path), FileProblem::Empty));
    write_wav(&path, &[], SAMPLE_RATE).unwrap();
    assert!(matches!(problem(&path), FileProblem::Empty));
    std::fs::write(&path, "Minutes of the meeting\n".repeat(20)).unwrap();
    assert!(matches!(problem(&path), FileProblem::Unsupported(_)));
}

#[test]
fn unusual_wav_files_are_read_or_refused_by_name() {
    let Some(folder) = jarvis_testkit::shared_data("wav-formats") else { return };
    let files = ["hound", "scipy"].iter().flat_map(|source| std::fs::read_dir(folder.join(source)).unwrap());
    let wavs = files.map(|file| file.unwrap().path()).filter(|path| path.extension() == Some("wav".as_ref()));
    let (read, refused): (Vec<_>, Vec<_>) = wavs.map(AudioFile::read).partition(Result::is_ok);
    let refused: Vec<String> =
        refused.into_iter().filter_map(Result::err).map(|error| error.to_string()).collect();
    assert!(read.len() > refused.len(), "{refused:#?}");
    assert!(refused.iter().all(|message| message.contains("convert it")));
}

#[test]
fn resampling_keeps_the_timing_and_drops_what_would_alias() {
    let converted = Resampler::convert(&tone(440.0, 48_000, 1), 48_000, SAMPLE_RATE).unwrap();
    let error: Vec<f32> = converted.iter().zip(tone(440.0, SAMPLE_RATE, 1)).map(|(a, b)| a - b).collect();
    assert!(loudness(&error) < 0.02, "{}", loudness(&error));
    assert!(loudness(&Resampler::convert(&tone(11_000.0, 48_000, 1), 48_000, SAMPLE_RATE).unwrap()) < 0.01);
    assert!(Resampler::new(0, SAMPLE_RATE).is_err());
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(60))]

    #[test]
    fn resampling_does_not_depend_on_how_the_stream_is_cut(
        from in prop::sample::select(vec![1234, 8000, 11_025, 16_000, 22_050, 44_100, 48_000]),
        to in prop::sample::select(vec![16_000, 44_100]),
        length in 0..1200usize,
        chunk in 1..700usize,
    ) {
        let input = &tone(200.0, from, 1)[..length];
        let mut resampler = Resampler::new(from, to).unwrap();
        resampler.process(input);
        resampler.finish();
        let mut output: Vec<f32> = input.chunks(chunk).flat_map(|chunk| resampler.process(chunk)).collect();
        output.extend(resampler.finish());
        prop_assert!((output.len() as f64 - length as f64 * f64::from(to) / f64::from(from)).abs() <= 0.51);
        prop_assert_eq!(output, Resampler::convert(input, from, to).unwrap());
    }
}

proptest! {
    #![proptest_config(jarvis_testkit::properties(500))]

    #[test]
    fn a_damaged_header_gives_samples_or_an_error(
        damage in prop::collection::vec((0..44usize, prop_oneof![Just(0), Just(255), any::<u8>()]), 1..4),
    ) {
        let file = tempfile::NamedTempFile::new().unwrap();
        write_wav(file.path(), &[0.25; 800], SAMPLE_RATE).unwrap();
        let mut bytes = std::fs::read(file.path()).unwrap();
        damage.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        std::fs::write(file.path(), bytes).unwrap();
        match AudioFile::read(file.path()) {
            Ok(samples) => prop_assert!(samples.iter().all(|sample| sample.is_finite())),
            Err(error) => prop_assert!(error.to_string().contains("; "), "no remedy in: {error}"),
        }
    }
}
