// Writes src/protocol.ts from the JSON Schemas. With --check, fails if that file is out of date instead.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const folder = new URL(process.env.SCHEMAS ?? "../../schemas/", import.meta.url);
const target = new URL("../src/protocol.ts", import.meta.url);

/** Python writes out every default, so only a field whose default is null may be left out. */
function tidy(_key, node) {
  if (node?.constructor !== Object) return node;
  if (typeof node.title === "string") delete node.title;
  if (node.type === "object" && node.properties) {
    node.required = Object.keys(node.properties).filter((name) => node.properties[name].default !== null);
  }
  // Beside a $ref, another keyword would get a numbered copy of the type.
  return node.$ref ? { $ref: node.$ref } : node;
}

const $defs = {};
for (const file of readdirSync(folder).sort()) {
  if (!file.endsWith(".json")) continue;
  const text = readFileSync(new URL(file, folder), "utf8");
  const { title } = JSON.parse(text);
  const { $defs: parts, $schema: _, ...root } = JSON.parse(text, tidy);
  Object.assign($defs, parts, title && !root.$ref ? { [title]: root } : {});
}

const types = await compile({ type: "object", additionalProperties: false, $defs }, "Schemas", {
  unreachableDefinitions: true,
  bannerComment: "// Generated from schemas/ by `npm run types`. Change the pydantic models, not this file.",
  ignoreMinAndMaxItems: true,
  style: { printWidth: 120 },
});

const code = types.replace(/( \*\n)? \* This interface was referenced .*\n.*\n/g, "").replace(/^\/\*\*\n \*\/\n/gm, "");

if (!process.argv.includes("--check")) writeFileSync(target, code);
else if (readFileSync(target, "utf8") !== code) {
  console.error("src/protocol.ts does not match schemas/; run `npm run types`.");
  process.exitCode = 1;
}
