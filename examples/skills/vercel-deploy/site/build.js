// Copies src/ to dist/, with the package's version filled in.
const fs = require("node:fs");
const { version } = require("./package.json");

fs.rmSync("dist", { recursive: true, force: true });
fs.mkdirSync("dist");
for (const name of fs.readdirSync("src")) {
  const text = fs.readFileSync(`src/${name}`, "utf8");
  fs.writeFileSync(`dist/${name}`, text.replaceAll("{{version}}", version));
}
