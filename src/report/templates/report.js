// Makes the plots of `drawing.js` answer to a mouse, a finger and the keys.
"use strict";

// In pixels: the shortest drag, how far a click may miss a mark, and the least height of the card.
const [DRAG, REACH, CARD] = [8, 14, 140];

// Scalings

/** The one explanation that is open, with the length of the range when it opened. @type {{close: () => void, span: number} | null} */
let openCard = null;

/** Puts a card at the edge of the window where it hides least of its plot. @param {HTMLElement} card */
function dock(card) {
  const above = card.closest("figure")?.getBoundingClientRect().top ?? 0;
  const below = innerHeight - (card.closest(".panel")?.getBoundingClientRect().bottom ?? 0);
  card.classList.toggle("above", above > below);
  card.style.maxHeight = `${clamp(Math.max(above, below) - 16, CARD, innerHeight / 2)}px`;
}

/** The marks of a plot's scalings, and the explanation of the chosen one. @param {Plot} plot */
function scalings({ argument, marks, settings, unmarked }) {
  const times = marks.map((mark) => mark.time);
  const card = html("div", "explanation");
  card.setAttribute("aria-live", "polite");
  let chosen = -1;

  /** @param {Mark} mark */
  const symbol = (mark) =>
    svg("text", { class: mark === marks[chosen] ? "mark chosen" : "mark", x: xOf(mark.time), y: 20 }, SYMBOLS[mark.kind]);
  const strip = canvas(STRIP, () => {
    // Of marks that would overlap, the first stands for all until a zoom parts them.
    let free = -Infinity;
    const hasRoom = (/** @type {Mark} */ mark) => xOf(mark.time) >= free && (free = xOf(mark.time) + 9);
    return marks.filter((mark) => isInView(mark.time) && (hasRoom(mark) || mark === marks[chosen])).map(symbol);
  });

  /** @param {Mark} mark */
  const explanation = (mark) => [
    html("p", "", html("strong", "", `${SYMBOLS[mark.kind]} ${mark.what}`), ` at ${moment(mark.time)}`),
    html("p", "", ...prose(mark.why)),
    html("ul", "", ...mark.settings.map((id) => html("li", "", ...prose(settings[id])))),
  ];
  function close() {
    if (card.contains(document.activeElement)) card.closest("figure")?.focus({ preventScroll: true });
    card.replaceChildren();
    [chosen, openCard] = [-1, null];
    show(view.from, span());
  }
  /** @param {number} index */
  function choose(index) {
    if (!marks[index]) return;
    openCard?.close();
    [chosen, openCard] = [index, { close, span: span() }];
    const { time } = marks[index];
    const flags = html("code", "", `dryscale explain ${run.scenario} --at ${offset(time)} --workload ${argument}`);
    // No pointer can tell these apart.
    const near = marks.slice(Math.max(index - 2, 0), index + 3).filter((mark) => Math.abs(mark.time - time) <= perPixel());
    const arithmetic = html("p", "quiet", "For the arithmetic: ", flags);
    card.replaceChildren(button("Close", close), ...near.flatMap(explanation), arithmetic);
    dock(card);
    pin(time);
    show(view.from, span());
  }

  const kinds = [...new Set(marks.map((mark) => mark.kind))].map((kind) => `${SYMBOLS[kind]} ${KINDS[kind]}`);
  const rest = unmarked ? ` ${unmarked} smaller ones have no mark; \`dryscale explain\` has them all.` : "";
  return {
    strip,
    card,
    key: html("p", "quiet", ...prose(`${kinds.join(", ")}. Click or tap one to see why.${rest}`)),
    next: () => choose(countUpTo(times, view.cursor)),
    previous: () => choose(countUpTo(times, view.cursor - 1) - 1),
    /** @param {number} time */
    chooseNear(time) {
      const after = countUpTo(times, time);
      const nearest = times[after] - time < time - (times[after - 1] ?? -Infinity) ? after : after - 1;
      if (Math.abs(times[nearest] - time) <= REACH * perPixel()) choose(nearest);
      else read(time);
    },
  };
}

// Input

/** Pins the cursor at a time that has no explanation. @param {number} time */
function read(time) {
  openCard?.close();
  pin(time);
}

/** A drag across zooms, and a press that stays put is a click. @param {SVGElement} area @param {(time: number) => void} click */
function followPointer(area, click) {
  /** @type {PointerEvent | null} */
  let press = null;
  /** @param {PointerEvent} event */
  const timeOf = (event) => {
    const time = view.from + (event.clientX - area.getBoundingClientRect().left - LEFT) * perPixel();
    return clamp(wholeSecond(time), view.from, view.to);
  };
  const release = () => {
    press = null;
    select(0, 0);
  };
  area.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    area.setPointerCapture(event.pointerId);
    press = event;
  });
  area.addEventListener("pointermove", (event) => {
    if (press?.pointerId === event.pointerId) select(timeOf(press), timeOf(event));
    // A finger that moves may be about to scroll.
    if (!view.isPinned && event.pointerType !== "touch") point(timeOf(event));
  });
  area.addEventListener("pointercancel", release);
  area.addEventListener("pointerup", (event) => {
    if (press?.pointerId !== event.pointerId) return;
    const [across, down] = [event.clientX - press.clientX, event.clientY - press.clientY].map(Math.abs);
    const [from, to] = [timeOf(press), timeOf(event)].sort((a, b) => a - b);
    const isScroll = event.pointerType === "touch" && down > Math.max(across, DRAG);
    release();
    if (isScroll) return;
    if (across <= DRAG) return click(timeOf(event));
    view.isPinned &&= from <= view.cursor && view.cursor <= to;
    show(from, to - from);
  });
}

/** Scrolls to the top of a figure, unless one of these legends is in view below its tools. @param {HTMLElement} figure @param {Element[]} legends */
function keepInView(figure, legends) {
  const top = Math.max(figure.querySelector(".tools")?.getBoundingClientRect().bottom ?? 0, 0);
  const isVisible = (/** @type {DOMRect} */ box) => top <= box.top && box.bottom <= innerHeight;
  if (!legends.some((legend) => isVisible(legend.getBoundingClientRect()))) figure.scrollIntoView();
}

/** Closes the card. If there is none, or the zoom came after it, starts over. */
function goBack() {
  const isLatest = openCard?.span === span();
  openCard?.close();
  if (isLatest) return;
  unpin();
  reset();
}

/** @param {HTMLElement} figure @param {ReturnType<typeof scalings>} marks @param {() => void} announce */
function followKeys(figure, marks, announce) {
  const legends = [...figure.querySelectorAll(".legend")];
  figure.tabIndex = 0;
  figure.addEventListener("focusin", ({ target, relatedTarget }) => {
    const isFromOutside = !(relatedTarget instanceof Node && figure.contains(relatedTarget));
    if (!isFromOutside || !(target instanceof Element && target.matches(":focus-visible"))) return;
    keepInView(figure, legends.slice(0, 1));
  });
  figure.addEventListener("keydown", (event) => {
    const step = Math.max(wholeSecond(span() / (event.shiftKey ? 10 : 100)), SECOND);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => pin(view.cursor - step),
      ArrowRight: () => pin(view.cursor + step),
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      Escape: goBack,
      n: marks.next,
      p: marks.previous,
    };
    const act = actions[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (act !== goBack) keepInView(figure, legends);
    act();
    announce();
  });
}

/** Makes an incident's link also show its stretch of time. The browser scrolls to the plot. @param {HTMLElement} link */
function followLink(link) {
  const [from, to] = [link.dataset.from, link.dataset.to].map(Number);
  const margin = Math.max((to - from) / 4, MINUTE);
  link.addEventListener("click", () => {
    show(from - margin, to - from + 2 * margin);
    read(from);
  });
}

/** Replaces a plain plot. @param {HTMLElement} figure @param {Plot} plot */
function enliven(figure, plot) {
  for (const deltas of [...plot.bands.map((band) => band.edges), ...plot.panels.flatMap((panel) => panel.lines.map((line) => line.times))]) {
    for (let index = 1; index < deltas.length; index += 1) deltas[index] += deltas[index - 1];
  }
  const [marks, now, spoken] = [scalings(plot), html("strong", "now"), html("p", "spoken")];
  const hasMarks = plot.marks.length > 0;
  const pinning = button("Pin", () => (view.isPinned ? unpin() : pin(view.cursor)));
  parts.push({
    draw() {},
    read() {
      now.replaceChildren(moment(view.cursor));
      pinning.textContent = view.isPinned ? "Unpin" : "Pin";
    },
  });
  const buttons = [button("Zoom in", () => zoom(0.5)), button("Zoom out", () => zoom(2)), button("Reset", reset)];
  if (hasMarks) buttons.push(button("‹ Scaling", marks.previous), button("Scaling ›", marks.next));
  const panels = plot.panels.map((panel, index) => {
    const picture = panelCanvas(plot, panel, index === 0);
    followPointer(picture, read);
    const body = index === 0 && hasMarks ? [marks.strip, picture, marks.key, marks.card] : [picture];
    return html("div", "panel", html("h3", "", panel.title), legend(plot, panel), ...body);
  });
  const help = "Click to pin the cursor, and drag to zoom. Keys: ← → move the cursor, + − zoom, Esc resets, n and p step through the scalings.";
  figure.replaceChildren(html("div", "tools", now, pinning, html("span", "", ...buttons)), ...panels, html("p", "quiet", help), spoken);
  figure.setAttribute("role", "group");
  spoken.setAttribute("aria-live", "polite");
  followPointer(marks.strip, marks.chooseNear);
  followKeys(figure, marks, () => {
    const texts = figure.querySelectorAll(".now, h3, .legend li");
    spoken.replaceChildren(Array.from(texts, (each) => each.textContent).join(", "));
  });
}

const figures = document.querySelectorAll("figure");
figures.forEach((figure, index) => enliven(figure, run.plots[index]));
for (const link of document.querySelectorAll("a.to-plot")) followLink(/** @type {HTMLElement} */ (link));
document.addEventListener("keydown", ({ key }) => key === "Escape" && openCard?.close());
function fit() {
  const width = document.querySelector(".panel")?.clientWidth;
  if (!width || width === view.width) return;
  view.width = width;
  show(view.from, span());
}
fit();
new ResizeObserver(fit).observe(document.body);
