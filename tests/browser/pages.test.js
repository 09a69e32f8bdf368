// Tries what the pages of all commands share: dark modes, and blocks of code to copy.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { imported } from "./imported.js";
import { PHONE, assertColumnOnScreen, browser, copy, dryscale, folder, open } from "./harness.js";

const scenario = join(folder, "tuned.yaml");
const tuning = `
expect: [{always: web.ready >= 1}]
tune: {vary: {HorizontalPodAutoscaler/web/spec.maxReplicas: [3, 10]}}
`;
writeFileSync(scenario, readFileSync("steps.yaml", "utf8") + tuning);
const [run, tune] = [dryscale("run", scenario), dryscale("tune", scenario)];
const PAGES = {
  run: join(run, "report.html"),
  tune: join(tune, "report.html"),
  compare: join(dryscale("compare", scenario, "--head-set", "workloads.web.startup=2m"), "compare.html"),
  drill: join(dryscale("drill", "../../scenarios/manifests/checkout.yaml"), "report.html"),
  import: join(await imported(), "import.html"),
};

/** Has Chromium darken the page itself, as it does on request where a page has no dark style. */
async function forceDark(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setAutoDarkModeOverride", { enabled: true });
}

/** The lightness, from 0 to 1, of a screenshot's usual pixel, and its contrast with the pixels that differ most. */
async function tones(picture) {
  const page = await browser.newPage();
  const sorted = await page.evaluate(async (base64) => {
    const image = await createImageBitmap(await (await fetch(`data:image/png;base64,${base64}`)).blob());
    const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, image.width, image.height);
    const all = Float32Array.from({ length: data.length / 4 }, (_, index) => (data[4 * index + 1] / 255) ** 2.2).sort();
    return [0.001, 0.5, 0.999].map((share) => all[Math.floor(share * all.length)]);
  }, picture.toString("base64"));
  await page.close();
  const [darkest, ground, lightest] = sorted.map((lightness) => lightness + 0.05);
  return { ground: sorted[1], contrast: Math.max(ground / darkest, lightest / ground) };
}

async function assertDarkOnLight(picture) {
  const { ground, contrast } = await tones(picture);
  assert.ok(ground > 0.7 && contrast > 4.5, `the ground is ${ground}, and the contrast ${contrast}`);
}

for (const [command, file] of Object.entries(PAGES)) {
  for (const isForced of [false, true]) {
    test(`${command}'s page and plots are legible in a ${isForced ? "forced" : "preferred"} dark mode`, async (t) => {
      const page = await open(t, file, { colorScheme: "dark" });
      if (isForced) await forceDark(page);
      const { ground, contrast } = await tones(await page.locator(".verdict").first().screenshot());
      assert.ok(ground < 0.1 && contrast > 7, `the ground is ${ground}, and the contrast ${contrast}`);
      await assertDarkOnLight(await page.locator("figure").first().screenshot());
    });
  }

  test(`${command}'s page is no wider than a phone`, async (t) => {
    const page = await open(t, file, PHONE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  });
}

for (const [command, headings] of Object.entries({ tune: ["Recommended"], drill: ["Dropped", "Patched"] })) {
  test(`${command}'s answer is on a phone's screen, in whole words`, async (t) => {
    const page = await open(t, PAGES[command], PHONE);
    for (const heading of headings) {
      await assertColumnOnScreen(page, heading);
      const lines = await page.getByRole("columnheader", { name: heading }).evaluate((header) => {
        const text = document.createRange();
        text.selectNodeContents(header);
        return text.getClientRects().length;
      });
      assert.equal(lines, 1, heading);
    }
  });
}

test("a plot's file is legible in a dark viewer, and by itself", async (t) => {
  const [plot, viewer] = [join(run, "plot-web.svg"), join(folder, "viewer.html")];
  const image = `<img src="data:image/svg+xml;base64,${readFileSync(plot, "base64")}">`;
  writeFileSync(viewer, `<body style="color-scheme: dark; background: #0d1117">${image}`);
  await assertDarkOnLight(await (await open(t, viewer, { colorScheme: "dark" })).locator("img").screenshot());
  const page = await open(t, plot, { colorScheme: "dark" });
  await forceDark(page);
  await assertDarkOnLight(await page.screenshot({ clip: { x: 0, y: 0, width: 900, height: 400 } }));
});

test("a patch's button copies it, with or without the page's own clipboard", async (t) => {
  for (const hasClipboard of [true, false]) {
    const page = await open(t, PAGES.tune, PHONE);
    if (!hasClipboard) await page.evaluate(() => delete Navigator.prototype.clipboard);
    const nth = hasClipboard ? 0 : 1;
    const shown = await page.locator(".copyable pre").nth(nth).textContent();
    assert.equal(await copy(page, nth), hasClipboard ? readFileSync(join(tune, "patch.yaml"), "utf8") : shown);
  }
});
