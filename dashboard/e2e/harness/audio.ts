// A private PulseAudio server whose microphone and speaker are null sinks.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Program, run, type Place, type Variables } from "./program";

/** `norewinds` keeps an idle sink from working two seconds ahead. The socket comes last, so that no client sees half a server. */
const SCRIPT = `
load-module module-null-sink sink_name=mic rate=44100 channels=2 format=s16le norewinds=1
load-module module-null-sink sink_name=speaker rate=48000 channels=2 format=float32le norewinds=1
set-default-sink speaker
set-default-source mic.monitor
load-module module-native-protocol-unix auth-anonymous=1
`;
const OPTIONS = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm --realtime=no";

export class VirtualAudio {
  /** These make a process use this server and no other. */
  readonly variables: Variables;
  private readonly place: Place;
  private readonly server: Program;

  private constructor(folder: string) {
    mkdirSync(join(folder, "pulse"), { recursive: true, mode: 0o700 });
    // The server lets anyone in, but only with a cookie of this length.
    writeFileSync(join(folder, "cookie"), Buffer.alloc(256));
    writeFileSync(join(folder, "server.pa"), SCRIPT);
    this.variables = {
      PULSE_SERVER: `unix:${join(folder, "pulse/native")}`,
      PULSE_COOKIE: join(folder, "cookie"),
      PULSE_RUNTIME_PATH: join(folder, "pulse"),
      XDG_RUNTIME_DIR: folder,
    };
    const alone = {
      HOME: folder,
      XDG_CONFIG_HOME: folder,
      DBUS_SESSION_BUS_ADDRESS: undefined,
      DISPLAY: undefined,
    };
    this.place = { folder, variables: { ...this.variables, ...alone } };
    this.server = new Program(["pulseaudio", ...OPTIONS.split(" "), "--file", "server.pa"], this.place);
  }

  static async start(folder: string): Promise<VirtualAudio> {
    const audio = new VirtualAudio(folder);
    await audio.server.until("answer", () => run(["pactl", "info"], audio.place).catch(() => undefined));
    return audio;
  }

  /** Returns when the file has been played. */
  async playIntoMicrophone(wav: string) {
    await run(["paplay", "--device=mic", wav], this.place);
  }

  /** How many streams record from any of its sources. */
  async captureStreams(): Promise<number> {
    const list = await run(["pactl", "list", "short", "source-outputs"], this.place);
    return list.split("\n").filter(Boolean).length;
  }

  stop() {
    return this.server.stop();
  }
}
