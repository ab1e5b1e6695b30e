import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// A page joins its scripts in one module. So each may use what those before it declare, and declare for those after.
const FOLDER = "abivirnet/report/templates";
const read = (name) => readFileSync(`${import.meta.dirname}/${FOLDER}/${name}`, "utf8");
const partsOf = (folder, page) =>
  JSON.parse(read(`${folder}/${page}`).match(/for part in (\[.*\])/)[1]).map((part) => `${folder}/${part}.js`);
const pages = ["exported", "served"].map((folder) => [...partsOf("player", "layout.html"), ...partsOf(folder, "page.html")]);
const declared = (part) => read(part).match(/(?<=^(?:const|let|class|function|async function) )\w+/gm) ?? [];
const words = (part) => read(part).replace(/\/\*.*?\*\/|\/\/ .*/g, "").match(/\w+/g);

export default [
  js.configs.recommended,
  ...[...new Set(pages.flat())].map((part) => {
    const having = pages.filter((parts) => parts.includes(part));
    const given = ["MiniSearch", "stemmer", ...having[0].slice(0, having[0].indexOf(part)).flatMap(declared)];
    const later = having.flatMap((parts) => parts.slice(parts.indexOf(part) + 1)).flatMap(words);
    const shared = declared(part).filter((name) => later.includes(name));
    return {
      files: [`${FOLDER}/${part}`],
      languageOptions: { globals: { ...globals.browser, ...Object.fromEntries(given.map((name) => [name, false])) } },
      rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${shared.join("|")})$` }] },
    };
  }),
];
