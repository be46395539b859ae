"use strict";
// The view of one dataset, and the picker of any table. Each draws from its controls alone.
const BY_HAND = "picked by hand";
const DASHES = ["none", "2 1", "0.6 0.8"];

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  return element;
}

// A line through [x, y] pairs from 0 to 1.
const line = (points, looks) =>
  shape("polyline", { points: points.map(([x, y]) => [100 * x, 100 - 100 * y]).join(" "), ...looks });
const guide = (start, end) => line([[0, start], [1, end]], { class: "chance" });
const draw = (id, ...shapes) => byId(id).querySelector("g").replaceChildren(...shapes);

async function showTable(scenarios) {
  const path = offer("table", offer("rule", offer("data", scenarios)));
  const picked = byId("picked");
  picked.dataset.wanted = path;
  const html = await unpacked(all("[data-table]").find((each) => each.dataset.table === path)).text();
  if (picked.dataset.wanted !== path) return; // another was picked meanwhile
  picked.innerHTML = html; // escaped when the report was written
  activateTables(picked);
}

function showDataset(data, curves) {
  const typed = (byId("search").value = choices.search ?? "").trim().toLowerCase();
  const found = data.datasets.filter(({ name }) => name.toLowerCase().includes(typed));
  if (found.length && !found.some(({ name }) => name === choices.dataset)) delete choices.dataset;
  const dataset = offer("dataset", (found.length ? found : data.datasets).map((each) => [each.name, each]));
  if (!found.length) document.querySelector("output[for=dataset]").textContent = "No name has that.";
  byId("facts").textContent = dataset.facts;
  byId("links").replaceChildren(...dataset.links.map(([name, href]) => make("a", { href }, name)));

  const ticked = (choices.ticked ??= data.ticked);
  const showCurves = () => {
    const shown = dataset.rows.filter(([at, , start]) => ticked.includes(at) && start !== null);
    const curve = (xs, offset) => ([at, , start]) => {
      const [name, stroke] = data.detectors[at];
      const points = xs.map((x, step) => [x, curves[start + offset + step] / 255]);
      const looks = { stroke, "data-name": name, "stroke-dasharray": DASHES[ticked.indexOf(at) % 3] };
      return line(offset ? points : [[0, 0], ...points], looks);
    };
    draw("roc", guide(0, 1), ...shown.map(curve(data.rates, 0)));
    draw("pr", guide(dataset.chance, dataset.chance), ...shown.map(curve(data.recalls, data.rates.length)));
  };
  const row = ([at, note, start, ...values]) => {
    const [name, colour] = data.detectors[at];
    const tick = make("input", { type: "checkbox", checked: ticked.includes(at), disabled: start === null });
    tick.style.accentColor = colour;
    tick.onchange = () => {
      tick.checked ? ticked.push(at) : ticked.splice(ticked.indexOf(at), 1);
      showCurves();
    };
    const label = make("td", { className: "name" }, make("label", {}, tick, name, make("i", {}, ` ${note}`)));
    return make("tr", { className: name === data.method ? "method" : "" }, label, ...values.map((each) => make("td", {}, each)));
  };
  const rows = dataset.rows.map(row);
  byId("results").replaceChildren(...rows.sort((a, b) => !a.className - !b.className)); // the method first
  showCurves();
  showFit(dataset, data);
}

const nameOfFit = () => `${byId("detector").value} on ${byId("dataset").value}`;

function showFit({ fits }, { costs, sliding }) {
  byId("slider").hidden = !fits.length; // a board has curves, but no scores
  if (!fits.length) return;
  choices.detector ??= sliding;
  const fit = offer("detector", fits.map((each) => [each.detector, each]));
  // A place on one fit's slider means nothing on another's.
  const byHand = choices.stopOf === nameOfFit() && fit.stops[choices.stop];
  const [tp, fp, threshold] = offer("mark", byHand ? [...fit.marks, [BY_HAND, byHand]] : fit.marks);
  const [outliers, inliers] = fit.stops.at(-1);
  const [fn, tn, rows] = [outliers - tp, inliers - fp, outliers + inliers];

  byId("stop").max = fit.stops.length - 1;
  byId("stop").value = fit.stops.findIndex((stop) => stop[0] === tp && stop[1] === fp);
  byId("fit").textContent = `${nameOfFit()}, ${fit.facts}`;
  const point = shape("circle", { r: 2.2, cx: (100 * fp) / inliers, cy: (100 * fn) / outliers });
  draw("sliding", guide(0, 1), line(fit.stops.map(([tp, fp]) => [fp / inliers, tp / outliers])), point);

  const ratio = (part, whole) => (whole ? part / whole : 0).toFixed(3);
  for (const [id, count] of Object.entries({ tp, fp, fn, tn })) byId(id).textContent = count;
  byId("flagged").textContent = `Score > ${threshold.replace("inf", "∞")}: ${tp + fp} of ${rows} rows flagged`;
  byId("rates").textContent =
    `Precision ${ratio(tp, tp + fp)}, recall ${ratio(tp, outliers)}, ` +
    `F1 ${ratio(2 * tp, tp + fp + outliers)}. Accuracy ${ratio(tp + tn, rows)}, ` +
    `against a majority's ${ratio(Math.max(outliers, inliers), rows)}.`;
  if (!costs) return;
  const cost = Number((costs.miss * fn + costs.false_alarm * fp).toPrecision(12));
  byId("cost").textContent = `Cost ${cost}, at ${costs.miss} for a miss and ${costs.false_alarm} for a false alarm.`;
}

start(async () => {
  const data = await unpacked(byId("packed-data")).json();
  const curves = new Uint8Array(await unpacked(byId("packed-curves")).arrayBuffer());
  const show = () => showDataset(data, curves);
  byId("explorer").hidden = !data.datasets.length;
  if (data.datasets.length) listen(["search", "dataset", "detector", "mark"], show);
  byId("stop").oninput = () => {
    Object.assign(choices, { mark: BY_HAND, stop: byId("stop").valueAsNumber, stopOf: nameOfFit() });
    show();
  };
  await listen(["table", "data", "rule"], () => showTable(data.scenarios));
});
