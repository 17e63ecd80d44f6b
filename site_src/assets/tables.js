// Sorts, filters, folds and copies the tables that the page already holds.

import { follow, read, write } from "./state.js";

const FILTERS = ["q", "family", "weights", "source"];
// A long table shows this many methods until it is unfolded, which keeps sorting instant.
const FOLD = 20;
// An unfolded table draws this many rows at once, and the rest over the following frames.
const FIRST_ROWS = 40;
const ROWS_A_FRAME = 250;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

export function startTables() {
  const fitting = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      const box = target.closest(".sb-scroll");
      requestAnimationFrame(() => {
        box.classList.toggle("sb-fits", box.firstElementChild.offsetWidth <= box.clientWidth + 1);
        markCut(box);
        // Upper headings slide along beside the columns that stay in view.
        const pinned = [...box.querySelectorAll(".sb-groups > :is(.sb-rank, .sb-name)")];
        box.style.setProperty("--pinned", `${pinned.reduce((sum, cell) => sum + cell.offsetWidth, 0)}px`);
      });
    }
  });
  for (const part of document.querySelectorAll(".sb-scroll, .sb-table")) fitting.observe(part);
  for (const box of document.querySelectorAll(".sb-scroll")) box.addEventListener("scroll", () => markCut(box));

  const tables = [...document.querySelectorAll(".sb-table:not(.sb-still)")].map(enhance);
  const form = document.querySelector(".sb-filters");
  if (form) startFilters(form, tables.flatMap((table) => table.rows));
  follow(() => {
    document.body.classList.toggle("sb-bare", read("intervals") === "off");
    for (const table of tables) if (!table.element.closest("[hidden]")) arrange(table);
  });

  for (const button of document.querySelectorAll("[data-copy]")) {
    const block = button.closest(".sb-block");
    button.addEventListener("click", () => copy(button, tables.filter((t) => block.contains(t.element))));
  }
}

function markCut(box) {
  box.classList.toggle("sb-cut", box.scrollLeft + box.clientWidth < box.firstElementChild.offsetWidth - 2);
}

function enhance(element) {
  const headers = [...element.querySelectorAll("th[data-key]")];
  const parts = [...element.tBodies].map((body) => ({
    body,
    rows: [...body.querySelectorAll("tr[data-id]")].map((tr) => {
      const { id, family = "", weights = "", source } = tr.dataset;
      const name = tr.querySelector(".sb-who").textContent;
      const kind = "reference" in tr.dataset ? "reference" : source;
      return { tr, name, family, weights, source: kind, words: `${name} ${id} ${family}`.toLowerCase() };
    }),
  }));
  for (const header of headers) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...header.firstElementChild.childNodes);
    header.firstElementChild.replaceWith(button);
    header.addEventListener("click", () => {
      // The best comes first, then last.
      const now = header.getAttribute("aria-sort");
      const descending = now ? now === "ascending" : header.dataset.better === "higher";
      // The header may have been clicked far down the table, and the new first rows are wanted.
      const box = element.parentElement;
      if (box.getBoundingClientRect().top < 0) box.scrollIntoView();
      box.scrollTop = 0;
      write({ sort: (descending ? "-" : "") + header.dataset.key });
    });
  }
  const more = Object.assign(document.createElement("div"), { className: "sb-more", role: "status" });
  element.parentElement.after(more);
  const fold = Number(element.closest("[data-fold]")?.dataset.fold ?? FOLD);
  return { element, headers, parts, more, fold, rows: parts.flatMap((part) => part.rows), kept: [] };
}

function startFilters(form, rows) {
  const families = [...new Set(rows.map((row) => row.family))].filter(Boolean).sort(collator.compare);
  form.elements.family.append(...families.map((family) => new Option(family, family)));
  for (const select of form.querySelectorAll("select")) {
    const present = new Set(rows.map((row) => row[select.name]));
    select.hidden = present.size < 2 && !read(select.name);
  }
  const { intervals } = form.elements;
  if (intervals) intervals.parentElement.hidden = !document.querySelector(".sb-table tbody small");
  form.hidden = !rows.length;

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    write({ [target.name]: target === intervals ? (target.checked ? "" : "off") : target.value });
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    write(Object.fromEntries(FILTERS.map((name) => [name, ""])));
  });
  follow(() => {
    for (const name of FILTERS) {
      if (form.elements[name].value !== read(name)) form.elements[name].value = read(name);
    }
    if (intervals) intervals.checked = read("intervals") !== "off";
    form.querySelector("[type=reset]").hidden = !FILTERS.some(read);
  });
}

/** A cell's value, without the interval under it. Empty for a gap. */
function valueOf(row, cell) {
  if (cell.matches(".sb-name")) return row.name;
  const text = cell.firstChild?.textContent.trim() ?? "";
  return text === "–" ? "" : text;
}

function sorted(rows, header, descending) {
  if (!header) return rows;
  const asText = "text" in header.dataset;
  const keyed = rows.map((row) => {
    const text = valueOf(row, row.tr.cells[header.cellIndex]);
    return { row, gap: !text, key: asText ? text : Number(text) };
  });
  const order = (a, b) => (asText ? collator.compare(a.key, b.key) : a.key - b.key);
  keyed.sort((a, b) => a.gap - b.gap || (descending ? order(b, a) : order(a, b)));
  return keyed.map(({ row }) => row);
}

function arrange(table) {
  const view = [...FILTERS, "sort", "all"].map(read);
  if (JSON.stringify(view) === JSON.stringify(table.view)) return;
  table.view = view;
  table.element.classList.add("sb-live");
  const descending = read("sort").startsWith("-");
  const key = read("sort").slice(descending ? 1 : 0);
  const header = table.headers.find((each) => each.dataset.key === key);
  for (const each of table.headers) {
    if (each === header) each.setAttribute("aria-sort", descending ? "descending" : "ascending");
    else each.removeAttribute("aria-sort");
  }
  const words = read("q").toLowerCase().split(/\s+/);
  const wanted = FILTERS.slice(1).filter(read).map((name) => [name, read(name)]);
  const passes = (row) =>
    words.every((word) => row.words.includes(word)) && wanted.every(([name, value]) => row[name] === value);

  let shown = 0;
  table.kept = [];
  for (const { body, rows } of table.parts) {
    const kept = sorted(rows.filter(passes), header, descending);
    // Folding away only a few rows would save less room than its button takes.
    const visible = read("all") || kept.length <= table.fold + 5 ? kept : kept.slice(0, table.fold);
    const divider = body.querySelector(".sb-divider");
    const elements = visible.map((row) => row.tr);
    body.replaceChildren(...(divider ? [divider] : []), ...elements.splice(0, FIRST_ROWS));
    appendGradually(body, elements, () => table.view === view);
    body.hidden = !kept.length;
    shown += visible.length;
    table.kept.push(...kept);
  }
  sayHowMany(table, shown);
}

async function appendGradually(body, elements, stillWanted) {
  while (elements.length) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    if (!stillWanted()) return;
    body.append(...elements.splice(0, ROWS_A_FRAME));
  }
}

function sayHowMany({ more, kept, rows }, shown) {
  const count = (number) => number.toLocaleString("en");
  more.replaceChildren();
  if (!shown) more.append("No method matches the filters.");
  else if (shown < rows.length) more.append(`${count(shown)} of ${count(rows.length)} rows`);
  if (shown < kept.length) {
    const button = Object.assign(document.createElement("button"), { className: "sb-button" });
    button.append(`Show all ${count(kept.length)}`);
    button.addEventListener("click", () => write({ all: "1" }));
    more.append(button);
  }
}

/** Tab-separated, as sorted and filtered, for a spreadsheet. */
async function copy(button, tables) {
  // A spreadsheet would run a name that starts like a formula, and unwrap one in quotes.
  const safe = (text) => (/^[=+\-@"]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text);
  const line = (cells) => cells.map((text) => safe(text.replace(/\s+/g, " ").trim())).join("\t");
  const { state } = button.closest(".sb-block").dataset;
  const blocks = tables.map(({ element, headers, kept }) => {
    const groups = [...(element.querySelector(".sb-groups")?.cells ?? [])].flatMap((cell) =>
      Array(cell.colSpan).fill(cell.textContent),
    );
    return [
      line([...headers.map((header, at) => `${groups[at] ?? ""} ${header.textContent}`), "Source", "State"]),
      ...kept.map((row) => line([...[...row.tr.cells].map((cell) => valueOf(row, cell)), row.tr.dataset.source, state ?? ""])),
    ].join("\n");
  });
  try {
    await navigator.clipboard.writeText(`${blocks.join("\n\n")}\n`);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
