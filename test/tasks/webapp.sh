# shellcheck shell=bash
# Serves a page, and drives Chromium on it with Playwright. $1 is the skill.

echo '<button onclick="this.textContent = 6 * 7">Ask</button>' >index.html
cat >drive.js <<'END'
(async () => {
  const {chromium} = require("playwright-core");
  const browser = await chromium.launch({executablePath: "/usr/bin/chromium"});
  const page = await browser.newPage();
  await page.goto("http://localhost:5173/");
  await page.click("button");
  require("assert").equal(await page.textContent("button"), "42");
  await page.reload();
  await page.mouse.move(300, 300);
  await page.screenshot({path: "page.png"});
  await browser.close();
})();
END
python3 "$1/scripts/with_server.py" --server "exec python3 -m http.server 5173" --port 5173 \
  -- node drive.js
