// What the tests of every page share: the binary, a browser, and the checks that all pages must pass.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** A temporary folder, which is removed after the tests. */
export const folder = mkdtempSync(join(tmpdir(), "dryscale-"));
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  // Chromium won't start as root with its sandbox.
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs a command with a new `--out` folder, and returns that folder. */
export function dryscale(...words) {
  const out = mkdtempSync(join(folder, "out-"));
  const { status, stderr } = spawnSync(process.env.DRYSCALE, [...words, "--out", out]);
  assert.ok(status === 0 || status === 1, String(stderr));
  return out;
}

/** Opens a file. Fails the test on any error in the page, and on any request but that for the file. */
export async function open(t, file, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 1000 }, ...options });
  const [url, trouble] = [pathToFileURL(file).href, []];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  page.on("request", (request) => request.url() !== url && trouble.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(url);
  return page;
}

/** Fails unless a column with this heading is there, and all its cells show without scrolling sideways. */
export async function assertColumnOnScreen(page, heading) {
  const edges = await page.getByRole("columnheader", { name: heading }).evaluateAll((headers) =>
    headers.flatMap((header) =>
      Array.from(header.closest("table").rows, (row) => {
        const text = document.createRange();
        text.selectNodeContents(row.cells[header.cellIndex]);
        return text.getBoundingClientRect().right - header.closest(".scrolls").getBoundingClientRect().right;
      }),
    ),
  );
  assert.ok(edges.length > 0, `no column is headed ${heading}`);
  assert.ok(Math.max(...edges) <= 0.5, `${heading} is ${Math.max(...edges)} px off the screen`);
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.ok(width <= page.viewportSize().width, `the page is ${width} px wide`);
}

/** Presses the page's `nth` copy button, and returns what can then be pasted. */
export async function copy(page, nth = 0) {
  const button = page.locator(".copyable button").nth(nth);
  await button.click();
  await button.filter({ hasText: "Copied" }).waitFor();
  const field = await page.evaluateHandle(() => document.body.appendChild(document.createElement("textarea")));
  await field.press("ControlOrMeta+v");
  return field.evaluate((element) => (element.remove(), element.value));
}
