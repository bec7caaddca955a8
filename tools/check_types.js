// Runs tsc, leaving out what it says of the older scripts that biome.json exempts.
// tsconfig's own "exclude" cannot do this: tsc checks every file that a checked one imports.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** @type {string[]} */
const patterns = JSON.parse(readFileSync("biome.json", "utf8")).files.includes;
const exempt = patterns.filter((pattern) => pattern.startsWith("!**/")).map((pattern) => `${pattern.slice(3)}(`);

const { stdout, stderr, status } = spawnSync("tsc --pretty false", {
  shell: true,
  encoding: "utf8",
  maxBuffer: 2 ** 26,
});
// A finding starts at the margin with its file, and its further lines are indented.
const findings = stdout.split(/\n(?=\S)/).filter(Boolean);
const ours = findings.filter((finding) => !exempt.some((file) => finding.split(" ")[0].includes(file)));

if (ours.length || (status !== 0 && !findings.length)) {
  console.error([...ours, stderr].join("\n"));
  process.exitCode = 1;
}
