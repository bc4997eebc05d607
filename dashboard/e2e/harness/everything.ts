// MCP's reference server, over HTTP.
import { fileURLToPath } from "node:url";
import type { Home } from "./home";
import { Program } from "./program";

const PRELOAD = fileURLToPath(new URL("loopback.cjs", import.meta.url));

export async function serveEverything(home: Home): Promise<{ server: Program; url: string }> {
  const variables = { NODE_OPTIONS: `--require ${JSON.stringify(PRELOAD)}` };
  const server = new Program(["mcp-server-everything", "streamableHttp"], { folder: home.folder, variables });
  return {
    server,
    url: await server.until("address", () => /http:\/\/127\S+\/mcp/.exec(server.stderr)?.[0]),
  };
}
