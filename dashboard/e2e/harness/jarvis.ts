// A running Jarvis, with the devices and the language model that a test chooses.

import { randomUUID } from "node:crypto";

import type { Message } from "../../page/generated/protocol";
import { VirtualAudio } from "./audio";
import { Home } from "./home";
import { ScriptedModel } from "./model";
import { freePort, type Program } from "./program";
import { VirtualScreen } from "./screen";

export interface Options {
  /** A virtual microphone and speaker, and the real hearing and voice. */
  hears?: boolean;
  hasScreen?: boolean;
  /** `jarvis core`, and a paired `jarvis bridge` in another home, in place of `jarvis up`. */
  apart?: boolean;
  /** Tables of jarvis.toml. */
  settings?: Record<string, Record<string, unknown>>;
}

export class Jarvis {
  readonly home = new Home();
  private laptop?: Home;
  private core?: Program;
  private bridge?: Program;
  private audio?: VirtualAudio;
  private screen?: VirtualScreen;

  private constructor(
    private readonly options: Options,
    readonly model: ScriptedModel,
  ) {}

  private static async prepare(options: Options = {}): Promise<Jarvis> {
    const jarvis = new Jarvis(options, await ScriptedModel.start());
    const { home, model } = jarvis;
    if (options.hears) jarvis.audio = await VirtualAudio.start(home.path("audio"));
    if (options.hasScreen) jarvis.screen = await VirtualScreen.start(home.folder);
    Object.assign(home.variables, jarvis.audio?.variables, jarvis.screen?.variables);
    const usual = {
      gateway: { listen: `127.0.0.1:${options.apart ? await freePort() : 0}` },
      link: options.apart ? { listen: `127.0.0.1:${await freePort()}` } : {},
      memory: { learning: "off" },
      tickets: { project: "JX", projects: ["JX", "OPS", "WEB"] },
      language: { url: model.url, model: "scripted" },
    };
    home.write("jarvis.toml", toml(usual, options.settings ?? {}));
    return jarvis;
  }

  static async start(options: Options = {}): Promise<Jarvis> {
    const jarvis = await Jarvis.prepare(options);
    await jarvis.launch();
    await jarvis.notes("Jarvis is up");
    return jarvis;
  }

  get microphone(): VirtualAudio {
    if (!this.audio) throw new Error("this Jarvis was started without `hears`");
    return this.audio;
  }

  async launch() {
    const { apart, hears } = this.options;
    const flags = ["--no-open", ...(hears ? [] : ["--no-audio"])];
    if (apart) {
      await this.startCore();
      const [pairing] = await this.home.run<{ code: string }>("pair");
      const gateway = `http://${this.home.read("core.address")}`;
      this.laptop = new Home();
      this.bridge = this.laptop.start(
        "bridge",
        "--join",
        pairing?.code ?? "",
        "--gateway",
        gateway,
        ...flags,
      );
    } else {
      this.bridge = this.home.start("up", ...flags);
    }
    await this.notes("opens the dashboard");
  }

  async notes(note: string) {
    const { bridge } = this;
    await bridge?.until(note, () => bridge.stderr.includes(note));
  }

  /** A new one-time link. */
  async link(): Promise<string> {
    const [line] = await (this.laptop ?? this.home).run<{ link: string }>("dashboard");
    if (!line) throw new Error("jarvis dashboard gave no link");
    return line.link;
  }

  async startCore() {
    const core = this.home.start("core");
    this.core = core;
    await core.until("address", () => core.stdout.includes("gateway"));
  }

  async killCore() {
    await this.core?.stop("SIGKILL");
  }

  async stop() {
    await this.bridge?.stop();
    await this.core?.stop();
  }

  get password(): string {
    return this.home.read("owner-password").trim();
  }

  /** What the database has of a Session, read without the dashboard. By default, of the one last used. */
  messages(...session: [string] | []): Promise<Message[]> {
    return this.home.run<Message>("sessions", "show", ...session);
  }

  /** Imports lines into Memory, from a file that is blank afterwards. */
  async remember(lines: { speaker: string; text: string; time?: Date }[]) {
    const name = `${randomUUID()}.jsonl`;
    const text = lines.map((line) => JSON.stringify({ time: new Date(), ...line })).join("\n");
    await this.home.run("memory", "import", this.home.write(name, text));
    this.home.write(name, "");
  }

  tickets(): string[] {
    const names = this.home.files("tickets").filter((name) => name.endsWith(".md"));
    return names.map((name) => this.home.read(name));
  }

  async remove() {
    await this.stop();
    await Promise.all([this.audio?.stop(), this.screen?.stop()]);
    this.model.stop();
    await this.laptop?.remove();
    await this.home.remove();
  }
}

function toml(usual: NonNullable<Options["settings"]>, chosen: NonNullable<Options["settings"]>): string {
  const tables = Object.keys({ ...usual, ...chosen }).map((table) => {
    const entries = Object.entries({ ...usual[table], ...chosen[table] });
    return [`[${table}]`, ...entries.map(([name, value]) => `${name} = ${JSON.stringify(value)}`)].join("\n");
  });
  return `${tables.join("\n\n")}\n`;
}
