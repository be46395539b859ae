"use strict";
// What every page does: unpacking, picking, and sorting, copying, scrolling and printing tables.
// Users' names only ever enter the page as text.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

// What the reader chose, sorted and unfolded, kept in the history for Back and for reloading.
const state = { choices: {}, tables: {}, ...history.state };
const { choices } = state; // what is wanted of each control, even while it cannot be offered
const folds = () => all("main > section details:not(#picked *)");
const remember = () => history.replaceState({ ...state, scrollY, open: folds().map((each) => each.open) }, "");

function unpacked(holder) {
  const bytes = Uint8Array.from(atob(holder.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// Fills a picker with [label, value] pairs, and returns the wanted value or else the first.
function offer(id, options) {
  const wanted = (choices[id] ??= options[0][0]);
  const [label, value] = options.find(([each]) => each === wanted) ?? options[0];
  byId(id).replaceChildren(...options.map(([each]) => new Option(each, each, false, each === label)));
  document.querySelector(`output[for=${id}]`).textContent =
    label === wanted ? "" : `“${wanted}” is not available for this choice, so “${label}” is shown.`;
  return value;
}

function listen(ids, show) {
  for (const control of ids.map(byId)) {
    control.addEventListener(control.options ? "change" : "input", () => {
      choices[control.id] = control.value;
      show();
    });
  }
  return show();
}

function showMetric() {
  const chosen = offer("metric", [...byId("metric").options].map(({ value }, at) => [value, at]));
  all(".metric").forEach((each, at) => (each.hidden = at !== chosen));
}

function stateOf(element) {
  const key = `${element.closest("section")?.id} ${element.closest(".table").dataset.path}`;
  return (state.tables[key] ??= { sorts: [] });
}

// Sorts by a column. Without a direction, it reverses the last one, or puts the best first.
function sortBy(header, descending) {
  const body = header.closest("table").tBodies[0];
  const cell = (row) => row.cells[header.cellIndex];
  const numeric = [...body.rows].some((row) => "order" in cell(row).dataset);
  const before = header.getAttribute("aria-sort");
  descending ??= before ? before === "ascending" : numeric && !("lowestFirst" in header.dataset);
  const sign = descending ? -1 : 1;
  const compare = (a, b) => {
    if (!numeric) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const [x, y] = [Number(a.dataset.order), Number(b.dataset.order)];
    return isNaN(x) - isNaN(y) || sign * (x - y) || 0; // what is absent stays last
  };
  all("th", header.parentNode).forEach((each) => each.removeAttribute("aria-sort"));
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  body.append(...[...body.rows].sort((a, b) => compare(cell(a), cell(b))));
  all(".heading", body).forEach((row) => (row.hidden = true));
  // Earlier sorts are kept, because they order the ties.
  const own = stateOf(header);
  own.sorts = own.sorts.filter(([at]) => at !== header.cellIndex);
  own.sorts.push([header.cellIndex, descending]);
}

// Each body row is a line that ends in "% row N", once for each block of columns.
function latexInOrder(latex, order) {
  const ROW = /^.* % row (\d+)$/gm;
  const lines = {};
  for (const [line, row] of latex.matchAll(ROW)) (lines[row] ??= []).push(line);
  return latex.replace(ROW, (_, place) => lines[order[place]]?.shift() ?? "%"); // or a hidden heading
}

async function copy(button) {
  const [source, table] = [button.nextElementSibling, button.closest(".table")];
  const order = table && all(".scroll tbody tr:not([hidden])", table).map((row) => row.dataset.row);
  source.value = table ? latexInOrder(source.defaultValue, order) : source.defaultValue;
  button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(source.value);
    button.textContent = "Copied";
  } catch {
    source.hidden = false; // the browser refuses, so let the reader copy it
    source.select();
    button.textContent = "Copy it from below";
  }
  setTimeout(() => (button.textContent = button.dataset.label), 2500);
}

// Says what is out of sight. The cue keeps its line, so that scrolling moves nothing.
function showCue(scroll) {
  const cue = scroll.previousElementSibling;
  const edge = scroll.getBoundingClientRect().right + 1;
  const unseen = all("th", scroll).filter((each) => each.getBoundingClientRect().right > edge);
  const names = unseen.map((header) => header.textContent);
  const which = names.length > 3
    ? `${names.length} columns, up to ${names.at(-1)}`
    : names.join(", ");
  const isWide = scroll.scrollWidth > scroll.clientWidth + 1;
  const isLong = scroll.scrollHeight > scroll.clientHeight + 1;
  const across = names.length ? `Scroll for ${which} →` : "← Scroll back";
  const down = `${all("tbody tr", scroll).length} rows ↕`;
  cue.hidden = !isWide && !isLong;
  cue.textContent = [isWide && across, isLong && down].filter(Boolean).join("\n");
}

const resizes = new ResizeObserver((entries) => entries.forEach(({ target }) => showCue(target)));

function activateTables(within) {
  all(".copy", within).forEach((button) => (button.onclick = () => copy(button)));
  for (const scroll of all("[data-path] .scroll", within)) {
    const [own, headers] = [stateOf(scroll), all("th", scroll)];
    for (const [at, descending] of own.sorts) if (headers[at]) sortBy(headers[at], descending);
    for (const header of headers) {
      header.onclick = () => {
        sortBy(header);
        scroll.scrollTop = 0;
      };
    }
    scroll.onscroll = () => {
      own.place = { left: scroll.scrollLeft, top: scroll.scrollTop };
      showCue(scroll);
    };
    resizes.observe(scroll);
  }
}

// The browser restores the place too early: before the cues and the picked table take their room.
async function restorePlace() {
  if (state.scrollY === undefined) return;
  await new Promise((resume) => requestAnimationFrame(() => requestAnimationFrame(resume)));
  all("[data-path] .scroll").forEach((scroll) => scroll.scrollTo(stateOf(scroll).place));
  scrollTo(0, state.scrollY);
}

// Browsers limit how often the history may be written, and a scroll fires many events.
let pause;
function rememberSoon() {
  clearTimeout(pause);
  pause = setTimeout(remember, 150);
}

// Paper cannot scroll, so columns that do not fit continue in a block below, with the rows' names.
function splitForPaper(holder) {
  const whole = holder.querySelector("table").cloneNode(true);
  // Chromium repeats a header on every page only if it holds no button.
  for (const button of all("button", whole)) {
    const { textContent } = button;
    button.replaceWith(Object.assign(document.createElement("span"), { textContent }));
  }
  const paper = Object.assign(document.createElement("div"), { className: "paper" });
  paper.append(whole);
  holder.prepend(paper);
  const room = paper.clientWidth;
  const widths = all("th", whole).map((header) => header.getBoundingClientRect().width);
  const span = (columns) => columns.reduce((sum, at) => sum + widths[at], 0);
  const columns = [...widths.keys()];
  const names = columns.splice(0, holder.dataset.names);
  const blocks = [[]];
  for (const column of columns) {
    const block = blocks.at(-1);
    if (block.length && span([...names, ...block, column]) > room + 1) blocks.push([column]);
    else block.push(column);
  }
  const only = (kept) => {
    const part = whole.cloneNode(true);
    const others = all("th, td", part).filter((cell) => !kept.includes(cell.cellIndex));
    others.forEach((cell) => cell.remove());
    return part;
  };
  paper.replaceChildren(...blocks.map((block) => only([...names, ...block])));
}

const isShown = (element) => !element.closest("[hidden], details:not([open])");
addEventListener("beforeprint", () => all("[data-path]").filter(isShown).forEach(splitForPaper));
addEventListener("afterprint", () => all(".paper").forEach((paper) => paper.remove()));

async function start(showTheRest) {
  // These were escaped when the report was written.
  for (const holder of all(".packed")) holder.outerHTML = await unpacked(holder).text();
  folds().forEach((fold, at) => (fold.open = state.open?.[at] ?? fold.open));
  activateTables(document);
  if (byId("metric")) listen(["metric"], showMetric);
  await showTheRest?.();
  await restorePlace();
  for (const event of ["scroll", "toggle", "input"]) addEventListener(event, rememberSoon, true);
  // A click may leave the page at once, and a link to a section starts a new entry of the history.
  for (const event of ["click", "change", "hashchange"]) addEventListener(event, remember);
  document.querySelector("main").removeAttribute("aria-busy");
}
