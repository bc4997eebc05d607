//! Which other applications are using a microphone. Only PulseAudio's protocol tells.

use std::{io::BufReader, os::unix::net::UnixStream, time::Duration};

use anyhow::{Context, Result};
use pulseaudio::protocol::{
    self, AuthParams, AuthReply, Command, CommandReply, Prop, Props, ServerInfo, SetClientNameReply,
    SourceInfoList, SourceOutputInfo, SourceOutputInfoList,
};

const ANSWER_DEADLINE: Option<Duration> = Some(Duration::from_secs(2));
/// How cpal names itself to the server, in this Jarvis or another.
const OWN_NAME: &str = "cpal-pulseaudio-";
/// The resampler of a mixer's level meter.
const METER: &std::ffi::CStr = c"peaks";

/// Keeps its connection from one look to the next.
#[derive(Default)]
pub struct MicrophoneUsers(Option<Server>);

impl MicrophoneUsers {
    /// Their names. There are none while the server does not answer.
    pub fn look(&mut self) -> Vec<String> {
        let looked = self.0.take().map_or_else(Server::connect, Ok).and_then(|mut server| {
            let names = server.microphone_users()?;
            self.0 = Some(server);
            Ok(names)
        });
        looked.inspect_err(|error| tracing::debug!("cannot list who records: {error:#}")).unwrap_or_default()
    }
}

/// The library's own client cannot list recording streams.
struct Server {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl Server {
    fn connect() -> Result<Self> {
        let socket = UnixStream::connect(pulseaudio::socket_path_from_env().context("there is no server")?)?;
        socket.set_read_timeout(ANSWER_DEADLINE)?;
        socket.set_write_timeout(ANSWER_DEADLINE)?;
        let mut server = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let admitted: AuthReply = server.ask(Command::Auth(AuthParams {
            version: server.version,
            supports_shm: false,
            supports_memfd: false,
            cookie: cookie.unwrap_or_default(),
        }))?;
        server.version = server.version.min(admitted.version);
        let mut properties = Props::new();
        properties.set(Prop::ApplicationName, c"Jarvis");
        server.ask::<SetClientNameReply>(Command::SetClientName(properties))?;
        Ok(server)
    }

    fn microphone_users(&mut self) -> Result<Vec<String>> {
        let streams: SourceOutputInfoList = self.ask(Command::GetSourceOutputInfoList)?;
        let mut users: Vec<_> = streams
            .iter()
            .filter_map(|stream| Some((stream.source_index, application_of(stream)?)))
            .collect();
        if !users.is_empty() {
            // Recording the speaker, as a screen recorder does, is no use of a microphone.
            let speaker = self.ask::<ServerInfo>(Command::GetServerInfo)?.default_sink_name;
            let sources: SourceInfoList = self.ask(Command::GetSourceInfoList)?;
            let monitor =
                sources.iter().find(|source| speaker.is_some() && source.monitor_of_sink_name == speaker);
            users.retain(|(source, _)| monitor.is_none_or(|monitor| monitor.index != *source));
        }
        Ok(users.into_iter().map(|(_, name)| name).collect())
    }

    fn ask<R: CommandReply>(&mut self, command: Command) -> Result<R> {
        // One question is open at a time, so each may have the same number.
        protocol::write_command_message(self.socket.get_mut(), 0, &command, self.version)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }
}

/// `None` for a stream that is paused, a meter, the server's own, or Jarvis's.
fn application_of(stream: &SourceOutputInfo) -> Option<String> {
    let name = String::from_utf8_lossy(stream.props.get(Prop::ApplicationName)?);
    let is_meter = stream.resample_method.as_deref() == Some(METER);
    (stream.client_index.is_some() && !stream.corked && !is_meter && !name.starts_with(OWN_NAME))
        .then(|| name.trim_end_matches('\0').to_owned())
}
