// An OpenAI-compatible server that says what a test tells it to.

import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface Schema {
  type?: string;
  enum?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  minimum?: number;
  maxLength?: number;
}

interface ModelRequest {
  messages: { content: string }[];
  response_format?: { json_schema: { schema: Schema } };
}

/** A promise among the pieces holds back the rest until it resolves. */
type Piece = string | Promise<void>;

export const USUAL_REPLY = "Paris is the capital of France.";

export class ScriptedModel {
  private readonly replies: Piece[][] = [];
  private readonly server = createServer((request, response) => void this.answer(request, response));

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    await once(model.server.listen(0, "127.0.0.1"), "listening");
    return model;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  /** For the next request that wants free text. */
  willSay(...pieces: Piece[]) {
    this.replies.push(pieces);
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const send = (delta: object, finish_reason: string | null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
    const pieces = this.reply((await json(request)) as ModelRequest);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const piece of pieces) {
      if (typeof piece === "string") send({ content: piece }, null);
      else await piece;
    }
    send({}, "stop");
    response.end("data: [DONE]\n\n");
  }

  /** A schema is filled with words from the prompt, since Jarvis drops invented text. */
  private reply({ messages, response_format }: ModelRequest): Piece[] {
    if (!response_format) return this.replies.shift() ?? [USUAL_REPLY];
    const lines = messages.at(-1)?.content.split("\n") ?? [];
    const longest = lines.reduce((one, other) => (other.length > one.length ? other : one), "");
    return [JSON.stringify(fill(response_format.json_schema.schema, longest.replace(/^[^a-z]+/i, "")))];
  }
}

function fill(schema: Schema, words: string): unknown {
  // When routing is unsure, the harmless choice.
  if (schema.enum) return schema.enum.includes("chat") ? "chat" : schema.enum[0];
  if (schema.properties) {
    return Object.fromEntries(
      Object.entries(schema.properties).map(([name, part]) => [name, fill(part, words)]),
    );
  }
  if (schema.items) return [fill(schema.items, words)];
  if (schema.type === "integer" || schema.type === "number") return schema.minimum ?? 0;
  return schema.type === "boolean" ? true : words.slice(0, schema.maxLength);
}
