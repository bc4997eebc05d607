// Recordings for the virtual microphone, in Jarvis's own voices.

import { readFileSync, symlinkSync } from "node:fs";

import { Home } from "./home";

export const USER = "en_US-ljspeech-medium";
export const COLLEAGUE = "en_US-john-medium";

/** It works in a home of its own, so that its words are in no file of the one under test. */
export class Studio {
  private readonly home = new Home();
  private readonly voices = new Map<string, string>();
  private takes = 0;

  /** The path of a WAV file, with the same sound on every run. */
  async record(voice: string, text: string): Promise<string> {
    const steady = this.voices.get(voice) ?? (await this.withoutVariation(voice));
    this.voices.set(voice, steady);
    this.choose(steady);
    const wav = this.home.path(`${this.takes++}.wav`);
    await this.home.run("say", text, "--to", wav);
    return wav;
  }

  remove() {
    return this.home.remove();
  }

  private async withoutVariation(voice: string): Promise<string> {
    this.choose(voice);
    const models = await this.home.run<{ model: string; path: string }>("setup");
    const onnx = models.find(({ model }) => model === "voice")?.path;
    if (!onnx) throw new Error("jarvis setup named no voice");
    const config = JSON.parse(readFileSync(`${onnx}.json`, "utf8")) as { inference: object };
    config.inference = { ...config.inference, noise_scale: 0, noise_w: 0 };
    this.home.write(`${voice}.onnx.json`, JSON.stringify(config));
    symlinkSync(onnx, this.home.path(`${voice}.onnx`));
    return this.home.path(`${voice}.onnx`);
  }

  private choose(voice: string) {
    // With a server named, `setup` fetches no language model. Nothing here calls it.
    const language = `[language]\nurl = "http://127.0.0.1/v1"\nmodel = "unused"`;
    this.home.write("jarvis.toml", `[speech]\nvoice = ${JSON.stringify(voice)}\n${language}\n`);
  }
}
