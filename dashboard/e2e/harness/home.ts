// A fresh JARVIS_HOME, and the real program run in it.

import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { Program, type Variables } from "./program";

export class Home {
  readonly folder = mkdtempSync(join(tmpdir(), "jarvis-e2e-"));
  /** No audio device, display or browser, until a test gives it one. */
  readonly variables: Variables = {
    JARVIS_HOME: this.folder,
    PULSE_SERVER: `unix:${this.path("no-audio")}`,
    ALSA_CONFIG_PATH: this.write("no-audio", ""),
    DISPLAY: "",
    WAYLAND_DISPLAY: "",
    XDG_SESSION_TYPE: "",
    BROWSER: "",
    JARVIS_CLUSTER: undefined,
    JARVIS_OWNER_PASSWORD: undefined,
  };
  private readonly programs: Program[] = [];

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, text: string): string {
    writeFileSync(this.path(name), text);
    return this.path(name);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  /** The paths, from the home, of the files in a folder and below it. */
  files(folder = "."): string[] {
    if (!existsSync(this.path(folder))) return [];
    return readdirSync(this.path(folder), { withFileTypes: true }).flatMap((entry) => {
      const name = join(folder, entry.name);
      return entry.isDirectory() ? this.files(name) : entry.isFile() ? [name] : [];
    });
  }

  /** The files whose bytes hold this word, in any letter case. */
  filesHolding(word: string): string[] {
    return this.files().filter((name) => {
      try {
        return readFileSync(this.path(name), "latin1").toLowerCase().includes(word.toLowerCase());
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
        throw error;
      }
    });
  }

  start(...command: string[]): Program {
    const binary = process.env.JARVIS_BINARY;
    if (!binary) throw new Error("set JARVIS_BINARY to the jarvis program, or run scripts/test");
    const program = new Program([resolve(binary), "--json", ...command], this);
    this.programs.push(program);
    return program;
  }

  /** Runs a command to its end, and gives its JSON lines. */
  async run<T>(...command: string[]): Promise<T[]> {
    const lines = (await this.start(...command).output()).split("\n").filter(Boolean);
    return lines.map((line) => JSON.parse(line) as T);
  }

  /** What every command so far wrote to standard error. */
  log(): string {
    return this.programs.map((program) => program.stderr).join("");
  }

  async remove() {
    for (const program of [...this.programs].reverse()) await program.stop();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
