// MCP's reference server, over HTTP.
import type { Home } from "./home";
import { Program } from "./program";

/** By itself it listens on every address, at a fixed port, and needs a global that Node.js 18 lacks. */
const PRELOAD = `const { Server } = require("node:net");
globalThis.crypto ??= require("node:crypto").webcrypto;
const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("http://127.0.0.1:" + this.address().port + "/mcp"));
};`;

export async function serveEverything(home: Home): Promise<{ server: Program; url: string }> {
  const variables = { NODE_OPTIONS: `--require ${home.write("loopback.cjs", PRELOAD)}` };
  const server = new Program(["mcp-server-everything", "streamableHttp"], { folder: home.folder, variables });
  return { server, url: await server.until("address", () => /http:\S+\/mcp/.exec(server.stdout)?.[0]) };
}
