"use strict";
// The pickers of metric, table and fit. Each draws all that it shows from its controls alone.
const showOnly = (selector, at) => all(selector).forEach((each, i) => (each.hidden = i !== at));
const BY_HAND = "picked by hand";

function unpacked(holder) {
  const bytes = Uint8Array.from(atob(holder.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

// What is wanted of each control, by its id. It outlasts a time in which it cannot be offered.
const { choices } = state;

// Fills a picker with [label, value] pairs, and returns the wanted value or else the first.
function offer(id, options) {
  const wanted = (choices[id] ??= options[0][0]);
  const [label, value] = options.find(([each]) => each === wanted) ?? options[0];
  const select = byId(id);
  select.replaceChildren(...options.map(([each]) => new Option(each, each)));
  select.value = label;
  document.querySelector(`output[for=${id}]`).textContent =
    label === wanted ? "" : `“${wanted}” is not available for this choice, so “${label}” is shown.`;
  return value;
}

// For a picker whose options never change: the place of its choice.
const chosenPlace = (id) => offer(id, [...byId(id).options].map(({ value }, at) => [value, at]));

async function showTable(scenarios) {
  const path = offer("table", offer("rule", offer("data", scenarios)));
  const picked = byId("picked");
  picked.dataset.wanted = path;
  const html = await unpacked(all("[data-table]").find((each) => each.dataset.table === path));
  if (picked.dataset.wanted !== path) return; // another was picked meanwhile
  picked.innerHTML = html; // escaped when the report was written
  activateTables(picked);
}

const nameOfFit = () => `${byId("detector").value} on ${byId("dataset").value}`;

function showFit(fits, costs) {
  const dataset = chosenPlace("dataset");
  showOnly(".dataset", dataset);
  byId("slider").hidden = !fits[dataset].length; // a board has curves, but no scores
  if (byId("slider").hidden) return;
  const fit = offer("detector", fits[dataset].map((each) => [each.detector, each]));
  // A place on one fit's slider means nothing on another's.
  const byHand = choices.stopOf === nameOfFit() && fit.stops[choices.stop];
  const stop = offer("mark", byHand ? [...fit.marks, [BY_HAND, byHand]] : fit.marks);
  const [outliers, inliers] = fit.stops.at(-1);
  const place = ([tp, fp]) => [(100 * fp) / inliers, 100 - (100 * tp) / outliers];

  byId("stop").max = fit.stops.length - 1;
  byId("stop").value = fit.stops.findIndex(([tp, fp]) => tp === stop[0] && fp === stop[1]);
  byId("fit").textContent = nameOfFit();
  byId("facts").textContent = fit.facts;
  byId("curve").setAttribute("points", fit.stops.map(place).join(" "));
  byId("point").setAttribute("cx", place(stop)[0]);
  byId("point").setAttribute("cy", place(stop)[1]);
  showCounts(stop, outliers, inliers, costs);
}

function showCounts([tp, fp, threshold], outliers, inliers, costs) {
  const ratio = (part, whole) => (whole ? part / whole : 0).toFixed(3);
  const [fn, tn, rows] = [outliers - tp, inliers - fp, outliers + inliers];
  for (const [id, count] of Object.entries({ tp, fp, fn, tn })) byId(id).textContent = count;
  byId("flagged").textContent =
    `Score > ${threshold.replace("inf", "∞")}: ${tp + fp} of ${rows} rows flagged`;
  byId("rates").textContent =
    `Precision ${ratio(tp, tp + fp)}, recall ${ratio(tp, outliers)}, ` +
    `F1 ${ratio(2 * tp, tp + fp + outliers)}. Accuracy ${ratio(tp + tn, rows)}, ` +
    `against a majority's ${ratio(Math.max(outliers, inliers), rows)}.`;
  if (!costs) return;
  const cost = Number((costs.miss * fn + costs.false_alarm * fp).toPrecision(12));
  byId("cost").textContent =
    `Cost ${cost}, at ${costs.miss} for a miss and ${costs.false_alarm} for a false alarm.`;
}

function listen(ids, show) {
  for (const id of ids) {
    byId(id).addEventListener("change", () => {
      choices[id] = byId(id).value;
      show();
    });
  }
  return show();
}

async function start() {
  const { scenarios, fits, costs } = JSON.parse(await unpacked(byId("packed-data")));
  listen(["metric"], () => showOnly(".metric", chosenPlace("metric")));
  if (fits.length) {
    listen(["dataset", "detector", "mark"], () => showFit(fits, costs));
    byId("stop").oninput = () => {
      const stop = byId("stop").valueAsNumber;
      Object.assign(choices, { mark: BY_HAND, stop, stopOf: nameOfFit() });
      showFit(fits, costs);
    };
  }
  await listen(["table", "data", "rule"], () => showTable(scenarios));
  await restorePlace();
  document.querySelector("main").removeAttribute("aria-busy");
}

start();
