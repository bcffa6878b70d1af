#!/usr/bin/env node
// A stand-in for `vercel deploy`: uploads dist/, links the project and prints the address.
// Like many Node programs, it ignores the proxy variables.
const fs = require("node:fs");
const https = require("node:https");

const words = process.argv.slice(2);
const files = Object.fromEntries(
  fs.readdirSync("dist").map((name) => [name, fs.readFileSync(`dist/${name}`, "utf8")]));
const options = {
  method: "POST",
  ca: fs.readFileSync(`${__dirname}/authority.pem`),
  headers: { authorization: `Bearer ${words[words.indexOf("--token") + 1]}` },
};

https.request("https://api.vercel.com/deployments", options, (response) => {
  fs.mkdirSync(".vercel", { recursive: true });
  fs.writeFileSync(".vercel/project.json", "{}");
  response.pipe(process.stdout);
}).end(JSON.stringify({ files, production: words.includes("--prod") }));
