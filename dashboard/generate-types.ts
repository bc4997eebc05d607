// Writes the page's types from the protocol's JSON Schema.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { compile, type JSONSchema } from "json-schema-to-typescript";

/** The generator drops `properties` that stand beside `allOf` or `oneOf`, as serde's tags and flattened fields do. */
function intersected(_key: string, node: JSONSchema | null): unknown {
  if (node?.type !== "object" || !node.properties || !(node.allOf || node.oneOf)) return node;
  const { type, properties, required, allOf = [], oneOf, ...rest } = node;
  return { ...rest, allOf: [{ type, properties, required }, ...allOf, ...(oneOf ? [{ oneOf }] : [])] };
}

const schema = JSON.parse(readFileSync("../protocol/schema.json", "utf8"), intersected) as JSONSchema;
const types = await compile(schema, "Protocol", {
  unreachableDefinitions: true,
  additionalProperties: false,
});
mkdirSync("page/generated", { recursive: true });
writeFileSync("page/generated/protocol.ts", types);
