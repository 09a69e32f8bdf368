// Redraws a report's plots from the data beside them, with one time range and one cursor for all.
// `interactive/data.rs` writes that data. Times are in milliseconds from the start of the run.
"use strict";

/**
 * @typedef {object} Line
 * @property {string} label
 * @property {{color: string, width: number, dash: string | null, fill: string | null}} look
 * @property {boolean} straight Otherwise each value holds until the next.
 * @property {boolean} thinned Only the extremes of each short stretch are left.
 * @property {number[]} times
 * @property {(number | null)[]} values
 *
 * @typedef {object} Band
 * @property {string} label
 * @property {string} color
 * @property {boolean} tinted
 * @property {number[]} edges Starts and ends in turn.
 *
 * @typedef {object} Panel
 * @property {string} title
 * @property {"count" | "number" | "bytes"} unit
 * @property {Line[]} lines
 * @property {number[]} bands
 * @property {{label: string, bands: number[]}[]} lanes
 *
 * @typedef {object} Mark
 * @property {number} time
 * @property {keyof typeof SYMBOLS} kind
 * @property {string} what
 * @property {string} why
 * @property {number[]} settings
 *
 * @typedef {object} Plot
 * @property {string} argument
 * @property {Panel[]} panels
 * @property {Band[]} bands
 * @property {Mark[]} marks
 * @property {number} unmarked
 * @property {string[]} settings
 *
 * @typedef {{draw: () => void, read: () => void}} Part What follows the range, and the cursor.
 */

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const SYMBOLS = { up: "▲", down: "▼", nodes: "■", placement: "◆" };
const KINDS = { up: "scaled up", down: "scaled down", nodes: "nodes", placement: "placement" };
const SHORTEST_RANGE = 10 * SECOND;
// In pixels.
const [LEFT, RIGHT, AXIS, RIBBON, LANE, STRIP] = [44, 8, 20, 6, 42, 28];

/** @type {{start: number, end: number, scenario: string, plots: Plot[]}} */
const run = JSON.parse(document.getElementById("data")?.textContent ?? "");
// A pinned cursor no longer follows the mouse. The selection is the stretch that is being dragged over.
const view = { from: 0, to: run.end, width: 0, cursor: 0, isPinned: false, selection: [0, 0] };
/** @type {Part[]} */
const parts = [];

// Text

/** As a scenario writes it. @param {number} time */
function offset(time) {
  /** @type {[string, number][]} */
  const units = [["d", DAY], ["h", HOUR], ["m", MINUTE], ["s", SECOND], ["ms", 1]];
  let text = "";
  for (const [name, size] of units) {
    if (time >= size) text += Math.floor(time / size) + name;
    time %= size;
  }
  return text || "0s";
}

/** Such as `2026-01-05 14:02:00`. @param {number} time */
function clock(time) {
  return new Date(run.start + time).toISOString().slice(-24, -5).replace("T", " ");
}

/** @param {number} time */
function moment(time) {
  return `${clock(time).slice(run.end > DAY ? 5 : 11)} UTC (${offset(time - (time % SECOND))})`;
}

/** @param {number} value @param {Panel["unit"]} unit @param {boolean} isBrief */
function amount(value, unit, isBrief) {
  const [base, names] = unit === "bytes" ? [1024, ["", "Ki", "Mi", "Gi", "Ti"]] : [1000, ["", "k", "M", "G", "T"]];
  let power = 0;
  while ((isBrief || unit === "bytes") && Math.abs(value) >= base && power < 4) {
    value /= base;
    power += 1;
  }
  return Number(value.toPrecision(isBrief ? 4 : 6)) + names[power];
}

// Elements. Strings only ever become text nodes and attributes, so a name can't be markup.

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {string} label @param {() => void} act */
function button(label, act) {
  const element = html("button", "", label);
  element.addEventListener("click", act);
  return element;
}

/** A sentence in which backticks enclose names. @param {string} sentence */
function prose(sentence) {
  const pieces = sentence.split("`");
  if (pieces.length % 2 === 0) return [sentence];
  return pieces.map((piece, index) => (index % 2 ? html("code", "", piece) : piece));
}

// Time

/** @param {number} value @param {number} low @param {number} high */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const span = () => view.to - view.from;
const perPixel = () => span() / (view.width - LEFT - RIGHT);
/** @param {number} time */
const xOf = (time) => LEFT + (time - view.from) / perPixel();
/** @param {number} time */
const isInView = (time) => view.from <= time && time <= view.to;

/** How many of the sorted `times` are at or before `time`. @param {number[]} times @param {number} time */
function countUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Line} line @param {number} time */
function valueAt({ times, values, straight }, time) {
  const next = countUpTo(times, time);
  const [before, after] = [values[next - 1] ?? null, values[next] ?? null];
  if (!straight || before === null || after === null) return before;
  return before + ((after - before) * (time - times[next - 1])) / (times[next] - times[next - 1]);
}

/** @param {Band} band */
const isOn = (band) => countUpTo(band.edges, view.cursor) % 2 === 1;

/** @param {number} from @param {number} length */
function show(from, length) {
  length = Math.min(Math.max(Math.round(length), SHORTEST_RANGE), run.end);
  view.from = clamp(Math.round(from), 0, run.end - length);
  view.to = view.from + length;
  parts.forEach((part) => part.draw());
  point(clamp(view.cursor, view.from, view.to));
}

/** Moves the cursor, and the range with it if need be. @param {number} time */
function point(time) {
  view.cursor = clamp(time, 0, run.end - 1);
  if (isInView(view.cursor)) parts.forEach((part) => part.read());
  else show(view.cursor - span() / 2, span());
}

/** @param {number} time */
function pin(time) {
  view.isPinned = true;
  point(time);
}

function unpin() {
  view.isPinned = false;
  point(view.cursor);
}

/** @param {number} from @param {number} to */
function select(from, to) {
  view.selection = [Math.min(from, to), Math.max(from, to)];
  point(view.cursor);
}

/** @param {number} factor */
const zoom = (factor) => show(view.cursor - (span() * factor) / 2, span() * factor);
const reset = () => show(0, run.end);
/** @param {number} time */
const wholeSecond = (time) => Math.round(time / SECOND) * SECOND;

/** Round times of day, with room for their labels. @returns {[number, string][]} */
function timeTicks() {
  const least = 60 * perPixel();
  const steps = [SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit));
  steps.push(...[1, 2, 3, 6, 12].map((count) => count * HOUR));
  // A label with seconds is wider.
  const step = steps.find((each) => each >= least * (each < MINUTE ? 1.4 : 1)) ?? Math.ceil(least / DAY) * DAY;
  /** @type {[number, string][]} */
  const ticks = [];
  for (let wall = Math.ceil((run.start + view.from) / step) * step; wall <= run.start + view.to; wall += step) {
    const [time, isDate] = [wall - run.start, wall % DAY === 0 && run.end > DAY];
    ticks.push([time, isDate ? clock(time).slice(5, 10) : clock(time).slice(11, step < MINUTE ? 19 : 16)]);
  }
  return ticks;
}

// Drawing

/** The line's unbroken runs within the range, as times and values. @param {Line} line */
function runsOf(line) {
  /** @type {[number, number][][]} */
  const runs = [[]];
  /** @param {number} time @param {number | null} value */
  const add = (time, value) => (value === null ? runs.push([]) : runs[runs.length - 1].push([time, value]));
  add(view.from, valueAt(line, view.from));
  const end = countUpTo(line.times, view.to);
  for (let index = countUpTo(line.times, view.from); index < end; index += 1) {
    if (!line.straight) add(line.times[index], line.values[index - 1] ?? null);
    add(line.times[index], line.values[index]);
  }
  add(view.to, valueAt(line, view.to));
  return runs.filter((each) => each.length > 0);
}

/** Round values that take in zero and all of `values`. @param {number[]} values @param {Panel["unit"]} unit */
function valueTicks(values, unit) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || (low < 0 ? 0 : 1);
  const least = Math.max(high / 4 - low / 4, unit === "number" ? 1e-9 : 1);
  const base = unit === "bytes" ? 2 : 10;
  const power = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** @param {Line["look"]} look @param {string} path */
function stroke({ color, width, dash }, path) {
  return svg("path", { class: "line", d: path, stroke: color, "stroke-width": width, "stroke-dasharray": dash ?? "none" });
}

/** @param {Panel} panel @param {number} top @param {number} bottom */
function drawLines({ lines, unit }, top, bottom) {
  const runs = lines.map(runsOf);
  const ticks = valueTicks(runs.flat(2).map(([, value]) => value), unit);
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  /** @param {number} value */
  const yOf = (value) => (bottom - ((bottom - top) * (value - low)) / (high - low)).toFixed(1);
  const grid = ticks.flatMap((tick) => [
    svg("path", { class: "grid", d: `M${LEFT} ${yOf(tick)}H${view.width - RIGHT}` }),
    svg("text", { class: "value", x: LEFT - 5, y: yOf(tick), dy: 4 }, amount(tick, unit, true)),
  ]);
  /** @param {[number, number][]} points */
  const through = (points) => points.map(([time, value]) => `${xOf(time).toFixed(1)} ${yOf(value)}`).join("L");
  /** @param {[number, number][]} points */
  const area = (points) => `M${through([[points[0][0], 0], ...points, [points[points.length - 1][0], 0]])}Z`;
  const areas = lines.flatMap(({ look: { fill } }, index) =>
    fill ? [svg("path", { fill, d: runs[index].map(area).join("") })] : [],
  );
  const strokes = lines.map(({ look }, index) => {
    // The usual pen would blot a busy line.
    const width = runs[index].flat().length > 2 * view.width ? Math.max(look.width / 2, 1) : look.width;
    return stroke({ ...look, width }, runs[index].map((points) => `M${through(points)}`).join(""));
  });
  return [...grid, ...areas, ...strokes];
}

/** @param {Band} band @param {number} top @param {number} height @param {number} opacity */
function drawBand({ edges, color }, top, height, opacity) {
  let path = "";
  for (let index = countUpTo(edges, view.from) & ~1; edges[index] <= view.to; index += 2) {
    const [left, right] = [Math.max(edges[index], view.from), Math.min(edges[index + 1], view.to)].map(xOf);
    path += `M${left.toFixed(1)} ${top}h${Math.max(right - left, 1.5).toFixed(1)}v${height}H${left.toFixed(1)}Z`;
  }
  return svg("path", { d: path, fill: color, opacity });
}

/** A band's row is named by its number, so that colour is not needed. @param {Band[]} bands @param {number} bottom */
function drawRibbons(bands, bottom) {
  return bands.flatMap((band, row) => [
    ...(band.tinted ? [drawBand(band, 2 * RIBBON * row + 3, bottom - 2 * RIBBON * row - 3, 0.1)] : []),
    drawBand(band, 2 * RIBBON * row + 3, RIBBON, 1),
    svg("text", { class: "value row", x: LEFT - 5, y: 2 * RIBBON * row + 10 }, rowName(row)),
  ]);
}

/** @param {number} row */
const rowName = (row) => `(${row + 1})`;

/** In a lane a fault is a thin bar below the thick one, so that colour is not needed. @param {Band} band */
const thickness = (band) => (band.tinted ? 4 : 12);

/** @param {Plot} plot @param {Panel} panel @param {number} top */
function drawLanes(plot, panel, top) {
  return panel.lanes.flatMap((lane, row) => [
    svg("text", { x: LEFT + 2, y: top + row * LANE + 12 }, lane.label),
    ...lane.bands.map((id) => {
      const band = plot.bands[id];
      return drawBand(band, top + row * LANE + (band.tinted ? 29 : 15), thickness(band), 1);
    }),
  ]);
}

/** @param {number} bottom */
function drawTimeAxis(bottom) {
  return timeTicks().flatMap(([time, label]) => [
    svg("path", { class: "grid", d: `M${xOf(time)} 0V${bottom + 4}` }),
    svg("text", { class: "time", x: Math.min(xOf(time), view.width - 3.5 * label.length), y: bottom + 16 }, label),
  ]);
}

/** A picture on the shared time axis. @param {number} height @param {() => Node[]} draw */
function canvas(height, draw) {
  const picture = svg("g", {});
  const [selection, cursor] = [svg("rect", { class: "selection", height }), svg("rect", { class: "cursor", width: 0.1, height })];
  parts.push({
    draw: () => picture.replaceChildren(...draw()),
    read() {
      const [left, right] = view.selection.map(xOf);
      selection.setAttribute("x", String(left));
      selection.setAttribute("width", String(right - left));
      cursor.setAttribute("x", String(xOf(view.cursor)));
      cursor.classList.toggle("pinned", view.isPinned);
    },
  });
  return svg("svg", { class: "canvas", style: `height: ${height}px`, "aria-hidden": "true" }, picture, selection, cursor);
}

/** A legend's entry, with the value under the cursor. @param {Node | string} key @param {string} label @param {() => string} read */
function entry(key, label, read) {
  const value = html("b", "");
  parts.push({ draw() {}, read: () => value.replaceChildren(read()) });
  return html("li", "", key, ` ${label} `, value);
}

/** @param {Plot} plot @param {Panel} panel */
function legend(plot, panel) {
  /** @param {Node[]} shapes */
  const swatch = (...shapes) => svg("svg", { width: 22, height: 12, "aria-hidden": "true" }, ...shapes);
  const lines = panel.lines.map((line) => {
    const fill = svg("path", { d: "M0 5h22v7H0", fill: line.look.fill ?? "none" });
    return entry(swatch(fill, stroke(line.look, "M0 5h22")), line.label, () => {
      const value = valueAt(line, view.cursor);
      return value === null ? "none" : (line.thinned ? "≈" : "") + amount(value, panel.unit, false);
    });
  });
  const bands = panel.bands.map((id, row) => {
    const band = plot.bands[id];
    const key = swatch(svg("path", { d: "M0 3h22v6H0", fill: band.color }));
    return entry(key, `${rowName(row)} ${band.label}`, () => (isOn(band) ? "on" : "off"));
  });
  const lanes = panel.lanes.map((lane) => {
    const labels = () => lane.bands.map((id) => plot.bands[id]).filter(isOn).map((band) => band.label);
    return entry("", lane.label, () => labels().join(", ") || "not placed");
  });
  const kinds = new Map(panel.lanes.flatMap((lane) => lane.bands.map((id) => [plot.bands[id].label, plot.bands[id]])));
  const bars = Array.from(kinds.values(), (band) => {
    const bar = svg("rect", { y: 6 - thickness(band) / 2, width: 22, height: thickness(band), fill: band.color });
    return html("li", "", swatch(bar), ` ${band.label}`);
  });
  return html("ul", "legend", ...lines, ...bands, ...bars, ...lanes);
}

/** @param {Plot} plot @param {Panel} panel @param {boolean} isFirst */
function panelCanvas(plot, panel, isFirst) {
  const bands = panel.bands.map((id) => plot.bands[id]);
  const top = 2 * RIBBON * bands.length + 10;
  const bottom = top + (panel.lanes.length * LANE || (isFirst ? 170 : 100));
  return canvas(bottom + AXIS, () => [
    ...drawTimeAxis(bottom),
    ...drawRibbons(bands, bottom),
    ...(panel.lanes.length ? drawLanes(plot, panel, top) : drawLines(panel, top, bottom)),
  ]);
}
