// A private X server, for the tools that need a screen.

import { Program, type Variables } from "./program";

export class VirtualScreen {
  private constructor(
    private readonly server: Program,
    /** These make a process use this screen and no other. */
    readonly variables: Variables,
  ) {}

  static async start(folder: string): Promise<VirtualScreen> {
    // With `-displayfd`, the server picks a free display and prints its number once it listens.
    const command = "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 640x480x24".split(" ");
    const server = new Program(command, { folder, variables: {} });
    const display = await server.until("display", () => /^(\d+)\n/.exec(server.stdout)?.[1]);
    return new VirtualScreen(server, { DISPLAY: `:${display}`, XDG_SESSION_TYPE: "x11" });
  }

  stop() {
    return this.server.stop();
  }
}
