"""Pipecat with faster-whisper, Ollama and Piper, on PulseAudio's default devices.

It prints a JSON line for each thing that is said, with the `role` and `text` that Jarvis's own lines have.
"""

import argparse
import asyncio
import json
from pathlib import Path

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import (
    Frame,
    InputAudioRawFrame,
    LLMFullResponseEndFrame,
    LLMTextFrame,
    OutputAudioRawFrame,
    StartFrame,
    TranscriptionFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.ollama.llm import OLLamaLLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

HEARING_RATE = 16_000
VOICE_RATE = 22_050
BYTES_IN_20_MS = HEARING_RATE // 50 * 2
RAW = ["--format=s16le", "--channels=1", "--latency-msec=20"]
PROMPT = "You are Jarvis, an assistant for people who build software. Answer in one or two short spoken sentences."


class Microphone(BaseInputTransport):
    """Pipecat's own local transport needs PortAudio, which cannot be pointed at a private server."""

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.create_task(self.record())

    async def record(self) -> None:
        parec = await asyncio.create_subprocess_exec(
            "parec", f"--rate={HEARING_RATE}", *RAW, stdout=asyncio.subprocess.PIPE
        )
        while parec.stdout:
            audio = await parec.stdout.readexactly(BYTES_IN_20_MS)
            await self.push_audio_frame(InputAudioRawFrame(audio, HEARING_RATE, 1))


class Speaker(BaseOutputTransport):
    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        self.pacat = await asyncio.create_subprocess_exec(
            "pacat", f"--rate={VOICE_RATE}", *RAW, stdin=asyncio.subprocess.PIPE
        )
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        if self.pacat.stdin:
            self.pacat.stdin.write(frame.audio)
            await self.pacat.stdin.drain()
        return True


class Printer(FrameProcessor):
    reply = ""

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame):
            print(json.dumps({"role": "user", "text": frame.text}), flush=True)
        elif isinstance(frame, LLMTextFrame):
            self.reply += frame.text
        elif isinstance(frame, LLMFullResponseEndFrame):
            print(json.dumps({"role": "assistant", "text": self.reply}), flush=True)
            self.reply = ""
        await self.push_frame(frame, direction)


def stages(whisper: str, voice: Path, ollama: str | None) -> list[FrameProcessor]:
    """With no Ollama, it only transcribes."""
    devices = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
    user, assistant = LLMContextAggregatorPair(
        LLMContext([{"role": "system", "content": PROMPT}]),
        user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer()),
    )
    settings = WhisperSTTService.Settings(model=whisper)
    hearing = [
        Microphone(devices),
        WhisperSTTService(device="cpu", compute_type="int8", settings=settings),
        Printer(),
        user,
    ]
    if ollama is None:
        return hearing
    model = OLLamaLLMService.Settings(model="peer", temperature=0.0, max_tokens=120)
    return [
        *hearing,
        OLLamaLLMService(base_url=f"{ollama}/v1", settings=model),
        Printer(),
        PiperTTSService(download_dir=voice.parent, settings=PiperTTSService.Settings(voice=voice.stem)),
        Speaker(devices),
        assistant,
    ]


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("whisper")
    parser.add_argument("voice", type=Path)
    parser.add_argument("--ollama")
    options = parser.parse_args()
    worker = PipelineWorker(
        Pipeline(stages(options.whisper, options.voice, options.ollama)),
        params=PipelineParams(audio_in_sample_rate=HEARING_RATE, audio_out_sample_rate=VOICE_RATE),
        idle_timeout_secs=None,
    )
    runner = WorkerRunner()
    await runner.add_workers(worker)
    await runner.run()


asyncio.run(main())
