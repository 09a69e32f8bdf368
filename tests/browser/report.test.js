// Tries `report.html` as a reader would: with a mouse, a finger, a keyboard, and no JavaScript.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
// The margins of a plot, in pixels.
const [LEFT, RIGHT] = [44, 8];

const folder = mkdtempSync(join(tmpdir(), "dryscale-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  // Chromium won't start as root with its sandbox.
  chromiumSandbox: process.getuid?.() !== 0,
  args: ["--disable-gpu", "--disable-quic"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function report(scenario) {
  const out = mkdtempSync(join(folder, "run-"));
  const { status, stderr } = spawnSync(process.env.DRYSCALE, ["run", scenario, "--out", out]);
  assert.ok(status === 0 || status === 1, String(stderr));
  return join(out, "report.html");
}

/** Fails the test on any error in the page, and on any request but that for the file. */
async function open(t, file, options = {}) {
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

/** Where a minute of the hour lies in the first panel, before any zoom. */
async function spot(page, minute) {
  const panel = page.locator(".canvas").nth(1);
  await panel.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width, height } = await panel.boundingBox();
  return [x + LEFT + ((width - LEFT - RIGHT) * minute) / 60, y + height / 2];
}

const values = (page) => page.locator(".legend b").allTextContents();
const axes = (page) =>
  page.locator(".panel").evaluateAll((panels) =>
    panels.map((panel) => Array.from(panel.querySelectorAll(".time"), (tick) => tick.textContent).join(" ")),
  );
const explanation = (page) => page.locator(".explanation").first().textContent();
const overflow = (page) =>
  page.evaluate(() => [document.documentElement, ...document.querySelectorAll("figure")].some((each) => each.scrollWidth > each.clientWidth));

const steps = report("steps.yaml");
// Ready, desired and the fault; then the target, the true value, what was seen and the fault.
const AT_30M = ["4", "4", "off", "200", "200", "200", "off"];

test("the page leads with a summary, or with the verdict", async (t) => {
  const lead = async (file) => (await open(t, file)).locator("h1 + .verdict").textContent();
  assert.match(await lead(steps), /web scaled 2 times in 1h.*no expectations\. (No|\d+) warning/s);
  assert.match(await lead(report("../../scenarios/prometheus-outage.yaml")), /^\s*Passed: 3 expectations held/);
});

test("one cursor reads every panel", async (t) => {
  const page = await open(t, steps);
  await page.mouse.move(...(await spot(page, 30)));
  assert.deepEqual(await values(page), AT_30M);
  await page.mouse.move(...(await spot(page, 7)));
  assert.deepEqual(await values(page), ["2", "2", "on", "100", "100", "none", "on"]);
  const cursors = await page.locator(".cursor").evaluateAll((all) => all.map((each) => each.getAttribute("x")));
  assert.deepEqual([cursors.length, new Set(cursors).size], [3, 1]);
});

test("a drag redraws every panel for a shorter range, and Reset undoes it", async (t) => {
  const page = await open(t, steps);
  const whole = await axes(page);
  await page.mouse.move(...(await spot(page, 17.5)));
  await page.mouse.down();
  await page.mouse.move(...(await spot(page, 24.5)));
  await page.mouse.up();
  assert.deepEqual(await axes(page), Array(2).fill("14:18 14:19 14:20 14:21 14:22 14:23 14:24"));
  // Three sevenths of the way is now 20m30s, when the new pods are still starting.
  await page.mouse.move(...(await spot(page, (60 * 3) / 7)));
  assert.deepEqual((await values(page)).slice(0, 2), ["2", "4"]);
  await page.getByRole("button", { name: "Reset" }).click();
  assert.deepEqual(await axes(page), whole);
});

test("a click on a scaling explains it, with the line of the setting", async (t) => {
  const page = await open(t, steps);
  await page.locator(".mark").first().click();
  assert.match(await explanation(page), /2 → 4 replicas at 14:20:00 UTC.*is 200 .* asks for 4.*averageValue: 50 at steps.yaml:16.*--at 20m/);
});

test("the keyboard reads, zooms and steps through the scalings", async (t) => {
  const page = await open(t, steps);
  const whole = await axes(page);
  await page.locator("figure").focus();
  for (let tenth = 0; tenth < 5; tenth += 1) await page.keyboard.press("Shift+ArrowRight");
  assert.deepEqual(await values(page), AT_30M);
  assert.match(await page.locator(".spoken").textContent(), /14:30:00 UTC.*ready 4/);
  await page.keyboard.press("n");
  // The last sync to ask for 4 is at 39m45s.
  assert.match(await explanation(page), /4 → 2 replicas at 14:44:45/);
  await page.keyboard.press("p");
  assert.match(await explanation(page), /2 → 4 replicas/);
  await page.keyboard.press("+");
  assert.notDeepEqual(await axes(page), whole);
  await page.keyboard.press("Escape");
  assert.deepEqual(await axes(page), whole);
});

test("on a phone the plots fit, a tap reads and explains, and a swipe zooms", async (t) => {
  const page = await open(t, steps, PHONE);
  assert.equal(await overflow(page), false);
  await page.touchscreen.tap(...(await spot(page, 30)));
  assert.deepEqual(await values(page), AT_30M);
  await page.touchscreen.tap(...(await spot(page, 21)));
  assert.match(await explanation(page), /2 → 4 replicas/);

  const [whole, input] = [await axes(page), await page.context().newCDPSession(page)];
  for (const [type, minute] of [["touchStart", 10], ["touchMove", 20], ["touchMove", 30]]) {
    const [x, y] = await spot(page, minute);
    await input.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x, y }] });
  }
  await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  assert.notDeepEqual(await axes(page), whole);
});

test("without JavaScript the plain plot shows, and fits a phone", async (t) => {
  const page = await open(t, steps, { ...PHONE, javaScriptEnabled: false });
  const { width, height } = await page.locator("figure > svg").boundingBox();
  assert.ok(width > 300 && width <= 360 && height > 100);
  assert.equal(await page.getByRole("button").count(), 0);
});

test("names stay text", async (t) => {
  const page = await open(t, steps);
  await page.locator(".mark").first().click();
  assert.ok((await page.title()).startsWith("</script>"));
  assert.ok((await page.locator("h3").last().textContent()).startsWith("</script><img src=x><!--"));
  assert.ok((await explanation(page)).includes("</script><img src=x><!--"));
  assert.deepEqual([await page.locator("img").count(), await page.locator("script").count()], [0, 2]);
});

test("the policy lets no other script run", async () => {
  const [file, page] = [join(folder, "edited.html"), await browser.newPage()];
  writeFileSync(file, readFileSync(steps, "utf8").replace("</body>", "<script>document.title = 'ran'</script></body>"));
  await page.goto(pathToFileURL(file).href);
  assert.notEqual(await page.title(), "ran");
});

test("nodes and placement have marks too", async (t) => {
  const page = await open(t, report("../../scenarios/whole-chain.yaml"));
  await page.locator(".mark", { hasText: "◆" }).last().click();
  assert.match(await explanation(page), /europe places on eu-2/);
  // The controller looks at 25m, and decides a second later.
  assert.ok((await page.locator(".legend li").allTextContents()).includes(" eu-1 placed, lost"));
  await page.locator(".mark", { hasText: "■" }).first().click();
  assert.match(await explanation(page), /scale_up_threshold_percent: 80 at manifests\/escalator.yaml:17/);
});

test("a noisy week of twelve workloads stays under 2 MB, and every plot works", async (t) => {
  const names = Array.from({ length: 12 }, (_, index) => `web-${index}`);
  const each = (entry) => Object.fromEntries(names.map((name) => [name, entry(name)]));
  const trigger = { type: "prometheus", metadata: { serverAddress: "http://prometheus", query: "up", threshold: "60" } };
  const scenario = {
    duration: "7d",
    manifests: names.map((name) => ({
      apiVersion: "keda.sh/v1alpha1",
      kind: "ScaledObject",
      metadata: { name },
      spec: { scaleTargetRef: { name }, minReplicaCount: 1, fallback: { failureThreshold: 3, replicas: 20 }, triggers: [trigger] },
    })),
    signals: Object.fromEntries(
      names.map((name) => [`load-${name}`, { sine: { min: 300, max: 3000, period: "24h" }, noise: { spread: "30%", every: "2m" } }]),
    ),
    sources: Object.fromEntries(names.map((name) => [`prom-${name}`, { reads: `${name}.arrivals`, feeds: [name] }])),
    workloads: each((name) => ({ replicas: 5, startup: "20s", serves: { arrivals: `load-${name}`, perPod: 70, timeout: "5s" } })),
    faults: names.map((name) => ({ source: `prom-${name}`, mode: "error", mtbf: "1h", mttr: "4m" })),
  };
  writeFileSync(join(folder, "week.yaml"), JSON.stringify(scenario, null, 1));
  const file = report(join(folder, "week.yaml"));
  t.diagnostic(`${statSync(file).size} bytes`);
  assert.ok(statSync(file).size < 2_000_000);
  const page = await open(t, file);
  assert.equal(await page.locator("figure .tools").count(), 12);
  await page.getByRole("button", { name: "Scaling ›" }).last().click();
  assert.match(await page.locator(".explanation").last().textContent(), /--workload web-/);
  assert.equal(new Set(await page.locator(".now").allTextContents()).size, 1);
});
