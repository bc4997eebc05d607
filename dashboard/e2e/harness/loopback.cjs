// Loaded before MCP's reference server, here and in the mcp crate's tests. By itself that server listens on every
// address, at a fixed port, and needs a global that Node.js 18 lacks.
/* global console */
const { Server } = require("node:net");

globalThis.crypto ??= require("node:crypto").webcrypto;
const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () =>
    console.error(`at http://127.0.0.1:${this.address().port}/mcp`),
  );
};
