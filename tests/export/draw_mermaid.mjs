// Draws a JSON list of flowcharts from standard input, and prints each one's SVG, or null if it fails.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const entry = createRequire(`${process.argv[2]}/`).resolve("mermaid");
const { default: mermaid } = await import(pathToFileURL(entry));

const pictures = [];
for (const source of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    await mermaid.parse(source);
    pictures.push((await mermaid.render("chart", source)).svg);
  } catch (error) {
    console.error(error);
    pictures.push(null);
  }
}
console.log(JSON.stringify(pictures));
