// Child processes that cannot outlive the tests.

import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export type Variables = Record<string, string | undefined>;

export interface Place {
  folder: string;
  variables: Variables;
}

/** Long enough to fetch the models, or for the real language model on a busy machine. */
export const PATIENCE = 600_000;
const STOPPING_PATIENCE = 60_000;

export class Program {
  stdout = "";
  stderr = "";
  /** Its exit code, or `null` after a signal. */
  readonly ended: Promise<number | null>;
  private hasEnded = false;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(
    private readonly command: string[],
    { folder, variables }: Place,
  ) {
    // The kernel then ends it with this process, even one that is killed.
    this.child = spawn("setpriv", ["--pdeathsig", "KILL", ...command], {
      cwd: folder,
      env: { ...process.env, ...variables },
    });
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text: string) => (this.stderr += text));
    this.child.on("error", (error) => (this.stderr += error.message));
    this.ended = new Promise((resolve) =>
      this.child.on("close", (code) => {
        this.hasEnded = true;
        resolve(code);
      }),
    );
  }

  /** Looks until `find` gives something. Fails with the program's output if it ends first. */
  async until<T>(what: string, find: () => T | Promise<T>): Promise<NonNullable<T>> {
    const deadline = Date.now() + PATIENCE;
    for (;;) {
      const isLastLook = this.hasEnded || Date.now() > deadline;
      const found = await find();
      if (found) return found;
      if (isLastLook) throw this.failure(`gave no ${what}`);
      await sleep(50);
    }
  }

  async output(): Promise<string> {
    this.child.stdin.end();
    const code = await this.ended;
    if (code !== 0) throw this.failure(`ended with ${code}`);
    return this.stdout;
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    this.child.kill(signal);
    const force = setTimeout(() => this.child.kill("SIGKILL"), STOPPING_PATIENCE);
    await this.ended;
    clearTimeout(force);
  }

  private failure(what: string): Error {
    return new Error(`${this.command.join(" ")} ${what}:\n${this.stdout}\n${this.stderr}`);
  }
}

export function run(command: string[], place: Place): Promise<string> {
  return new Program(command, place).output();
}

/** For a program that must come back on the same port. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function onPath(name: string): string | undefined {
  const paths = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
