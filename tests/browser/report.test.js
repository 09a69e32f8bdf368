// Tries `report.html` as a reader would: with a mouse, a finger, a keyboard, and no JavaScript.
import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { PHONE, assertColumnOnScreen, browser, dryscale, folder, open } from "./harness.js";

// The margins of a plot, in pixels.
const [LEFT, RIGHT] = [44, 8];

const report = (scenario) => join(dryscale("run", scenario), "report.html");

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
const now = (page) => page.locator(".now").first().textContent();
const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
/** The minute that the cursor is at. */
const minute = async (page) => {
  const [, minutes, seconds] = (await now(page)).match(/14:(\d\d):(\d\d)/);
  return Number(minutes) + seconds / 60;
};

/** Moves a finger through these points. */
async function swipe(page, [first, ...rest]) {
  const input = await page.context().newCDPSession(page);
  const send = (type, ...points) => input.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y]) => ({ x, y })) });
  await send("touchStart", first);
  for (const point of rest) await send("touchMove", point);
  await send("touchEnd");
}

const steps = report("steps.yaml");
// Ready, desired and the fault; then the target, the true value, what was seen and the fault.
const AT_30M = ["4", "4", "off", "200", "200", "200", "off"];

test("the page leads with a summary, or with the harm and then the verdict", async (t) => {
  const lead = async (file) => (await open(t, file)).locator("h1 + .verdict").textContent();
  assert.match(await lead(steps), /web scaled 2 times in 1 hour.*no expectations\. (No|\d+) warning/s);
  assert.match(await lead(report("../../scenarios/prometheus-outage.yaml")), /^\s*checkout dropped 197,256 requests, 11.1%, in 11 minutes\s+Passed: 3/);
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
  await page.locator(".mark").first().tap();
  assert.match(await explanation(page), /2 → 4 replicas/);

  await page.getByRole("button", { name: "Close" }).tap();
  const whole = await axes(page);
  await swipe(page, [await spot(page, 10), await spot(page, 20), await spot(page, 30)]);
  assert.notDeepEqual(await axes(page), whole);
});

test("a click pins the cursor, and the buttons act on it", async (t) => {
  const page = await open(t, steps);
  await page.mouse.click(...(await spot(page, 30)));
  const pinned = await now(page);
  // On its way to a button, the mouse crosses the plot.
  await page.mouse.move(...(await spot(page, 55)), { steps: 5 });
  await press(page, "Zoom in");
  assert.equal(await now(page), pinned);
  assert.match((await axes(page))[0], /^14:(15|16) .* 14:(44|45)$/);
  await press(page, "Reset");
  await page.mouse.move(...(await spot(page, 55)));
  await press(page, "‹ Scaling");
  assert.match(await explanation(page), /2 → 4 replicas/);

  await press(page, "Unpin");
  await page.mouse.move(...(await spot(page, 7)));
  assert.equal(Math.round(await minute(page)), 7);
});

test("a tap reads the time that was tapped, even beside a scaling, and scrolling doesn't move it", async (t) => {
  const page = await open(t, steps, PHONE);
  await page.touchscreen.tap(...(await spot(page, 22)));
  const tapped = await now(page);
  assert.ok(Math.abs((await minute(page)) - 22) < 0.25, tapped);
  const [[x, y], top] = [await spot(page, 50), await page.evaluate(() => scrollY)];
  await swipe(page, [0, 4, 30, 60, 120].map((down) => [x + down / 20, y + down]));
  await page.waitForFunction((top) => scrollY < top, top);
  assert.equal(await now(page), tapped);
});

for (const [device, options] of [["a desktop", {}], ["a phone", PHONE]]) {
  test(`on ${device} the explanation moves nothing, leaves its plot in view, and closes`, async (t) => {
    const page = await open(t, steps, options);
    const boxes = () => page.locator(".canvas").evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
    const [card, mark] = [page.locator(".explanation"), page.locator(".mark").first()];
    await spot(page, 0);
    const before = await boxes();
    for (const close of [() => press(page, "Close"), () => page.keyboard.press("Escape")]) {
      await mark.click();
      const { y, height } = await card.boundingBox();
      assert.deepEqual(await boxes(), before);
      assert.ok(y >= 0 && y + height <= page.viewportSize().height);
      assert.ok(y >= before[1].bottom || y + height <= before[0].top);
      await close();
      assert.equal(await card.isVisible(), false);
    }
  });
}

test("the keyboard's focus keeps the legend in view", async (t) => {
  const page = await open(t, report("../../scenarios/prometheus-outage.yaml"), { viewport: { width: 1200, height: 500 } });
  const figure = page.locator("figure").last();
  const showsLegend = () =>
    figure.locator(".legend").first().evaluate((legend) => {
      const { left, top, bottom } = legend.getBoundingClientRect();
      return [top + 1, bottom - 1].every((y) => legend.contains(document.elementFromPoint(left + 1, y)));
    });
  const hasFocus = () => figure.evaluate((element) => element === document.activeElement);
  while (!(await hasFocus())) await page.keyboard.press("Tab");
  assert.ok(await showsLegend());
  await page.keyboard.press("Tab");
  assert.ok(await showsLegend());
  await page.evaluate(() => scrollTo(0, 0));
  await page.keyboard.press("ArrowRight");
  assert.ok(await showsLegend());
});

test("on a phone the share that was dropped is on screen", async (t) => {
  const page = await open(t, report("../../scenarios/prometheus-outage.yaml"), PHONE);
  for (const heading of ["Dropped", "In fallback"]) await assertColumnOnScreen(page, heading);
});

test("an incident links to its place on the plot", async (t) => {
  const page = await open(t, report("../../scenarios/prometheus-outage.yaml"));
  const whole = await axes(page);
  await page.locator("a.to-plot").click();
  assert.match(await now(page), /08:26:4\d/);
  assert.notDeepEqual(await axes(page), whole);
  const { y } = await page.locator(".canvas").first().boundingBox();
  assert.ok(y > 0 && y < 500, `the plot is at ${y}`);
});

test("without JavaScript the plain plot shows, and fits a phone", async (t) => {
  const page = await open(t, steps, { ...PHONE, javaScriptEnabled: false });
  const { width, height } = await page.locator("figure > svg").boundingBox();
  assert.ok(width > 300 && width <= 390 && height > 100);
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
