//! A Session that is sent long lines as fast as it takes them, with a client that may stop reading.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jarvis_client::Dialer;
use jarvis_protocol::*;
use jarvis_testkit::TestClient;

use super::rooms::listen;

/// Long, so that the sockets' buffers fill soon.
const LINE_BYTES: usize = 8 << 10;

pub struct BusySession {
    speaker: TestClient,
    neighbour: TestClient,
    /// The third client, if it is one that does not read.
    slow_reader: Option<TestClient>,
    lines: usize,
}

impl BusySession {
    pub async fn open(dialer: &Dialer, lines: usize, has_slow_reader: bool) -> Result<Self> {
        let speaker = TestClient::join(dialer, Join::New(SessionType::Chat), None).await;
        let join = async || TestClient::join(dialer, Join::Session(speaker.session.id), None).await;
        let (neighbour, slow_reader) =
            (join().await, if has_slow_reader { Some(join().await) } else { None });
        if !has_slow_reader {
            listen(dialer, speaker.session.id).await?;
        }
        Ok(Self { speaker, neighbour, slow_reader, lines })
    }

    /// Gives the time that each line took from the speaker to the neighbour.
    pub async fn talk(&mut self) -> Vec<Duration> {
        let (line, mut delays) = ("talk ".repeat(LINE_BYTES / 5), Vec::new());
        for _ in 0..self.lines {
            let (sent, lines) = (Instant::now(), [line.as_str()]);
            let arrives = async {
                self.neighbour.next_message(Role::User).await;
                sent.elapsed()
            };
            delays.push(tokio::join!(self.speaker.overhear(&lines), arrives).1);
            self.speaker.events.clear();
            self.neighbour.events.clear();
        }
        delays
    }

    /// The slow reader reads at last, and resumes if it was cut off. Gives how many lines it had by then.
    pub async fn catch_up(self, dialer: &Dialer) -> Result<Option<usize>> {
        let Some(mut reader) = self.slow_reader else { return Ok(None) };
        let (mut read, mut cut_off_after) = (Vec::new(), None);
        while read.len() < self.lines {
            match reader.next().await {
                Some(ServerEvent::Message(message)) => read.push(message.seq),
                Some(_) => {}
                None => {
                    ensure!(cut_off_after.replace(read.len()).is_none(), "the slow reader could not resume");
                    let cursor = read.last().copied().unwrap_or(0);
                    reader = TestClient::join(dialer, Join::Session(reader.session.id), Some(cursor)).await;
                }
            }
        }
        ensure!(read.into_iter().eq(1..=self.lines as Seq), "the slow reader missed or repeated a line");
        Ok(cut_off_after)
    }
}
