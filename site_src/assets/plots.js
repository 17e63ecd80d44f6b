// Draws each figure when it comes into view, and again when its box or the colour scheme changes.

import { placeNames } from "./labels.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
const AXIS = {
  automargin: true,
  // Dragging would fight with scrolling the page.
  fixedrange: true,
  gridcolor: "var(--sb-rule)",
  zeroline: false,
  ticks: "",
  ticklabelstandoff: 6,
  title: { standoff: 10, font: { size: 12, color: "var(--sb-muted)" } },
};
const TEMPLATE = {
  data: { scatter: [{ cliponaxis: false, textfont: { size: 11 } }] },
  layout: {
    paper_bgcolor: "var(--sb-paper)",
    plot_bgcolor: "var(--sb-paper)",
    margin: { l: 8, r: 12, t: 12, b: 8 },
    showlegend: false,
    dragmode: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "var(--sb-wash)", bordercolor: "var(--sb-faint)", font: { color: "var(--sb-ink)" } },
    xaxis: AXIS,
    yaxis: AXIS,
  },
};
const NARROW = 440;

let library;
const figures = new Map();

export function startPlots() {
  const resized = new ResizeObserver((entries) => {
    requestAnimationFrame(() => entries.forEach(({ target }) => draw(target)));
  });
  // A plot in a closed tab never intersects, so it is first drawn when it has a width.
  const seen = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        seen.unobserve(target);
        load(target).then(
          () => resized.observe(target),
          () => (target.textContent = "This figure could not be loaded. Reload the page to try again."),
        );
      }
    },
    { rootMargin: "100px" },
  );
  for (const box of document.querySelectorAll(".sb-plot")) seen.observe(box);
  new MutationObserver(() => figures.forEach((_, box) => draw(box))).observe(document.body, {
    attributeFilter: ["data-md-color-scheme"],
  });
}

async function load(box) {
  library ??= new Promise((onload, onerror) => {
    const src = new URL("plotly.min.js", import.meta.url);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  const [figure] = await Promise.all([fetch(box.dataset.src).then((reply) => reply.json()), library]);
  figures.set(box, { figure, drawn: "", busy: Promise.resolve() });
}

function draw(box) {
  const state = figures.get(box);
  state.busy = state.busy.then(async () => {
    const [width, height] = [box.clientWidth, box.clientHeight];
    const wanted = [width, height, document.body.dataset.mdColorScheme].join();
    if (!width || wanted === state.drawn) return;
    state.drawn = wanted;
    const style = getComputedStyle(box);
    const { data, layout } = coloured({ ...state.figure, layout: { ...state.figure.layout, template: TEMPLATE } }, style);
    const font = { family: style.fontFamily, size: width < NARROW ? 10.5 : 12, color: style.getPropertyValue("--sb-ink") };
    if (width < NARROW && layout.yaxis.ticktext) layout.yaxis.ticktext = layout.yaxis.ticktext.map(shortened);
    await Plotly.react(box, data, { ...layout, width, height, font }, CONFIG);
    await placeNames(box);
    box.dataset.drawn = document.body.dataset.mdColorScheme;
  });
}

/** A copy with each colour variable resolved. Labels are left alone, whatever they spell. */
function coloured(figure, style) {
  return JSON.parse(JSON.stringify(figure), (key, value) => {
    if (key === "colorscale") return value.map(([at, colour]) => [at, resolve(colour, style)]);
    return key.endsWith("color") ? resolve(value, style) : value;
  });
}

function resolve(colour, style) {
  return colour.replace(/^var\((.+)\)$/, (_, name) => style.getPropertyValue(name).trim());
}

/** Keeps both ends of a long name, as names of one family differ at the end. */
function shortened(label) {
  const letters = [...label];
  return letters.length <= 21 || /[<&]/.test(label) ? label : `${letters.slice(0, 10).join("")}…${letters.slice(-10).join("")}`;
}
