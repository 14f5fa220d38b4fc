// Reads the sections as JSON, and writes Pagefind's index into the folder that it is given.
import { readFileSync, rmSync } from "node:fs";
import * as pagefind from "pagefind";
import { joined, terms } from "../site/static/terms.mjs";

const quoted = (text) => text.replace(/[&"<]/g, (character) => `&#${character.charCodeAt(0)};`);
// Chinese is cut into terms already, so one language serves both editions.
const { index } = await pagefind.createIndex({ forceLanguage: "en" });

for (const section of JSON.parse(readFileSync(0, "utf8"))) {
  const named = (phrases) => phrases.flatMap((phrase) => [...terms(phrase), ...joined(phrase)]);
  const parts = [
    [6, named(section.names)],
    [section.aside ? 1 : 5, named([section.heading])],
    [section.aside ? 0.5 : 3, named(section.bold)],
    [section.aside ? 0.5 : 2, terms(section.page)],
    [section.aside ? 0.4 : 1, terms(`${section.text} ${section.tables}`)],
    [0.5, [...new Set(terms(section.code))]],
  ].map(([weight, words]) => `<p data-pagefind-weight="${weight}">${words.join(" ")}</p>`);
  const shown = ["page", "heading", "text"].map(
    (key) => `<meta data-pagefind-meta="${key}[content]" content="${quoted(section[key])}">`,
  );
  const content = `<html><head>${shown.join("")}</head><body>${parts.join("")}</body></html>`;
  const { errors } = await index.addHTMLFile({ url: section.url, content });
  if (errors.length) throw new Error(`${section.url}: ${errors}`);
}
rmSync(process.argv[2], { recursive: true, force: true });
const { errors } = await index.writeFiles({ outputPath: process.argv[2] });
await pagefind.close();
if (errors.length) throw new Error(`${errors}`);
