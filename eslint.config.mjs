import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// The page joins its scripts in one module. So each may use what those before it declare, and declare for those after.
const FOLDER = "abivirnet/report/templates/player";
const read = (name) => readFileSync(`${import.meta.dirname}/${FOLDER}/${name}`, "utf8");
const parts = [...JSON.parse(read("layout.html").match(/for part in (\[.*\])/)[1]), "upload"];
const scripts = parts.map((part) => read(`${part}.js`));
const startOfCollection = read("collection.html").split("block start")[1];
const declared = (text) => text.match(/(?<=^(?:const|let|class|function|async function) )\w+/gm) ?? [];
const words = (text) => text.replace(/\/\*.*?\*\/|\/\/ .*/g, "").match(/\w+/g);

export default [
  js.configs.recommended,
  ...parts.map((part, place) => {
    const given = ["MiniSearch", "stemmer", "MOST_BYTES", ...scripts.slice(0, place).flatMap(declared)];
    const later = words([...scripts.slice(place + 1), startOfCollection].join("\n"));
    const shared = declared(scripts[place]).filter((name) => later.includes(name));
    return {
      files: [`${FOLDER}/${part}.js`],
      languageOptions: { globals: { ...globals.browser, ...Object.fromEntries(given.map((name) => [name, false])) } },
      rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${shared.join("|")})$` }] },
    };
  }),
];
