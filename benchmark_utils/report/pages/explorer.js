"use strict";
const { views, kinds, labels, meanings, solvers, drawings } = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
// Plotly reads a few tags in its labels.
const literal = (text) => String(text ?? "").replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

// A choice, such as the problem, outlives a change of plot wherever the new plot offers it.
const state = { kind: Object.keys(kinds)[0], options: {}, scale: null, hidden: [], view: null };

function menu(name, values, chosen, choose) {
  const options = values.map((value) => new Option(Object.hasOwn(labels, value) ? labels[value] : value, value));
  const select = element("select", { name }, ...options);
  select.value = chosen;
  select.onchange = () => {
    choose(select.value);
    state.view = null;
    render();
    document.getElementsByName(name)[0].focus();
  };
  byId("menus").append(element("label", {}, name, select));
}

function chooseDrawing() {
  menu("plot", Object.keys(kinds), state.kind, (kind) => Object.assign(state, { kind, scale: null }));
  let left = drawings.filter((drawing) => drawing.kind === state.kind);
  for (const name of Object.keys(left[0]?.options ?? {})) {
    const values = [...new Set(left.map((drawing) => drawing.options[name]))];
    const chosen = values.includes(state.options[name]) ? state.options[name] : values[0];
    menu(name, values, chosen, (value) => Object.assign(state, { scale: null }).options[name] = value);
    left = left.filter((drawing) => drawing.options[name] === chosen);
  }
  return left[0];
}

function curves(trace, order) {
  const shared = { legendgroup: trace.label, visible: state.hidden.includes(trace.label) ? "legendonly" : true };
  const line = {
    ...shared, x: trace.x, y: trace.y, name: literal(trace.label), legendrank: order + 1,
    mode: trace.marker === 41 ? "lines" : "lines+markers",
    line: { color: trace.color, width: order || trace.thin ? 1.8 : 3.2, dash: trace.dashed ? "dash" : "solid" },
    marker: { symbol: trace.marker, size: trace.marker === 17 ? 16 : 6, maxdisplayed: 24 },
  };
  const band = trace.band && {
    ...shared, x: trace.band[0], y: trace.band[1], mode: "none", fill: "toself",
    fillcolor: (trace.color ?? "#888888") + "33", showlegend: false, hoverinfo: "skip", legendrank: order + 1,
  };
  return band ? [line, band] : [line];
}

function boxes(trace) {
  const x = trace.x.flatMap((name, index) => trace.y[index].map(() => literal(name)));
  return [{ type: "box", x, y: trace.y.flat(), name: literal(trace.label), marker: { color: trace.color } }];
}

function bars(trace) {
  const sorted = [trace.y].flat().sort((a, b) => a - b);
  const median = (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
  const name = literal(trace.label);
  return [{ type: "bar", x: [name], y: [median], name, marker: { color: trace.color } }];
}

function addChart(traces, layout) {
  const config = { responsive: true, displaylogo: false, modeBarButtonsToRemove: ["sendChartToCloud"] };
  Plotly.newPlot(byId("content").appendChild(element("div")), traces, layout, config);
}

// All maps share their scale, and zoom together.
function showMaps({ data, ncols, limit, cell, xrange, yrange, xlabel, ylabel }) {
  const columns = innerWidth < 860 ? Math.min(ncols, 3) : ncols;
  const rows = Math.ceil(data.length / columns);
  const height = Math.max(Math.min(innerWidth, 420) / rows, 90) * rows;
  const numbered = (number) => (number ? number + 1 : "");
  const traces = data.map(({ z }, index) => ({
    type: "heatmap", z, coloraxis: "coloraxis", name: "",
    x0: xrange[0] + cell[0] / 2, dx: cell[0], y0: yrange[0] + cell[1] / 2, dy: cell[1],
    xaxis: "x" + numbered(index % columns), yaxis: "y" + numbered(Math.floor(index / columns)),
  }));
  const label = (text, place) => ({ text: literal(text), showarrow: false, xref: "paper", yref: "paper", x: 0.5, y: 0.5, ...place });
  const layout = {
    height: height + 140,
    margin: { t: 85, r: 10, l: 55, b: 55 },
    grid: { rows, columns, pattern: "coupled", xgap: 0.14, ygap: (24 * rows) / height },
    coloraxis: {
      cmin: -limit, cmax: limit, colorscale: [[0, "#053061"], [0.25, "#6bacd1"], [0.5, "#f7f7f7"], [0.75, "#e48066"], [1, "#67001f"]],
      colorbar: { orientation: "h", thickness: 10, y: 1 + 28 / height, yanchor: "bottom", ypad: 0, exponentformat: "power", title: { text: "value" } },
    },
    annotations: [
      ...traces.map(({ xaxis, yaxis }, index) => label(data[index].label, { xref: xaxis + " domain", yref: yaxis + " domain", y: 1, yanchor: "bottom" })),
      label(xlabel, { y: 0, yanchor: "top", yshift: -28 }),
      label(ylabel, { x: 0, xanchor: "right", xshift: -34, textangle: -90 }),
    ],
  };
  const axis = (range, matches) => ({ range: [...range], matches, zeroline: false, showgrid: false, ticks: "outside", ticklen: 3 });
  for (let column = 0; column < columns; column++) layout["xaxis" + numbered(column)] = axis(xrange, column ? "x" : undefined);
  for (let row = 0; row < rows; row++) layout["yaxis" + numbered(row)] = axis(yrange, row ? "y" : undefined);
  addChart(traces, layout);
}

function showChart(drawing) {
  const isScatter = drawing.type === "scatter";
  const scale = state.scale ?? drawing.scale ?? (isScatter ? "loglog" : "linear");
  const hasScaledX = isScatter && !drawing.xticks;
  menu("scale", ["linear", "semilog-y", ...(hasScaledX ? ["semilog-x", "loglog"] : [])], scale, (to) => state.scale = to);
  const axis = (label, isLog) => ({ title: { text: literal(label) }, type: isLog ? "log" : "-", exponentformat: "power", automargin: true });
  const ticks = drawing.xticks && { tickvals: [...drawing.xticks.keys()], ticktext: drawing.xticks.map(literal) };
  const isNarrow = innerWidth < 860;
  const layout = {
    xaxis: { ...axis(drawing.xlabel, hasScaledX && ["loglog", "semilog-x"].includes(scale)), ...ticks },
    yaxis: axis(drawing.ylabel, ["loglog", "semilog-y"].includes(scale)),
    height: isNarrow ? 420 + 11 * drawing.traces.length : 560,
    margin: { t: 30, r: 10, l: 10, b: 10 },
    showlegend: true,
    legend: { tracegroupgap: 0, ...(isNarrow && { orientation: "h", yref: "container", y: 0, yanchor: "bottom" }) },
  };
  // The winner comes first, and what is drawn last lies on top.
  const traces = drawing.traces.flatMap({ scatter: curves, boxplot: boxes, bar_chart: bars }[drawing.type]);
  addChart(isScatter ? traces.reverse() : traces, layout);
}

// Numbers sort as numbers, and cells that lack one stay last in both directions.
function sortBy(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    const [hasA, hasB] = [a, b].map((cell) => "value" in cell.dataset);
    if (hasA && hasB) return sign * (a.dataset.value - b.dataset.value);
    return hasB - hasA || sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  }));
}

function showGlossary(drawing) {
  const methods = (drawing.traces ?? []).map((trace) => String(trace.label).split(/[[ ,]/)[0]);
  const terms = [
    ...Object.entries(meanings).filter(([name]) => Object.values(drawing.options).includes(name)),
    ...Object.entries(solvers).filter(([name]) => methods.includes(name)),
  ];
  byId("glossary").append(...terms.flatMap(([name, line]) => [element("dt", {}, name), element("dd", {}, line)]));
}

function render() {
  for (const chart of document.querySelectorAll(".js-plotly-plot")) Plotly.purge(chart);
  for (const id of ["menus", "content", "glossary"]) byId(id).replaceChildren();
  for (const button of byId("views").children) button.setAttribute("aria-pressed", button.textContent === state.view);
  const drawing = chooseDrawing();
  byId("heading").textContent = drawing?.heading ?? "";
  byId("warning").textContent = drawing?.warning ?? "";
  byId("note").textContent = drawing?.note ?? kinds[state.kind];
  if (!drawing) return;
  if (drawing.traces) showChart(drawing);
  else if (drawing.type === "heatmap") showMaps(drawing);
  else byId("content").innerHTML = drawing.html;
  for (const header of byId("content").querySelectorAll("th")) {
    header.replaceChildren(element("button", {}, header.textContent));
    header.onclick = () => sortBy(header);
  }
  showGlossary(drawing);
}

function openView(name) {
  const view = views[name];
  Object.assign(state, { kind: view.plot_kind, scale: view.scale, hidden: view.hidden_curves ?? [], view: name });
  for (const [key, value] of Object.entries(view)) {
    if (key.startsWith(view.plot_kind + "_")) state.options[key.slice(view.plot_kind.length + 1)] = String(value);
  }
  render();
}

// A tab is offered only if these results have something for it.
const offered = Object.keys(views).filter((name) => drawings.some((drawing) => drawing.kind === views[name].plot_kind));
byId("views").append(...offered.map((name) => element("button", { onclick: () => openView(name) }, name)));
if (offered.length) openView(offered[0]);
else render();
