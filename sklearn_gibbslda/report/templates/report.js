// Everything from the data reaches the page as text nodes or attributes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const { topics, columns, trace, key } = JSON.parse(byId("data").textContent);
const rows = [...byId("table").tBodies[0].rows];
const state = { open: 0, sortBy: "number", ascending: true, uses: null };

const FLAGS = {
  empty: "Empty: it holds almost no tokens. Fewer topics may do.",
  duplicate: "Duplicate: it is much like its nearest topic. Fewer topics may do.",
  background: "Background: it is spread evenly over the documents, and tells few of them apart.",
};
const RANKINGS = {
  probability: "The topic’s most probable words.",
  relevance: "Words that are common everywhere are marked down.",
  frex: "Words that other topics share are marked down.",
};
const MOST_SUGGESTIONS = 8;

// Building blocks

function fillIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) =>
  fillIn(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fillIn(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => html("p", { class: "note" }, text);
const figure = (value, unit) => html("span", {}, html("b", {}, value), ` ${unit}`);
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const count = (n, unit) => `${n.toLocaleString("en")} ${unit}${n === 1 ? "" : "s"}`;
const firstWords = (topic, n) =>
  topic.words.probability.slice(0, n).map(([word]) => word).join(", ");

function topicButton(topic, ...extras) {
  return html(
    "button",
    { type: "button", class: "opener", onclick: () => visit(topic.number) },
    html("span", { class: "number" }, topic.number),
    html("span", { dir: "auto" }, topic.name ? html("b", {}, topic.name) : firstWords(topic, 5)),
    extras,
  );
}

// Charts. They are laid out in percentages, so that they follow the page's width.

const line = (kind, x1, y1, x2, y2) =>
  svg("line", {
    class: kind, x1: percent(x1, 2), y1: percent(y1, 2), x2: percent(x2, 2), y2: percent(y2, 2),
  });
const point = (kind, x, y) =>
  svg("circle", { class: `point ${kind}`, cx: percent(x, 2), cy: percent(y, 2), r: 3 });
const path = (xs, ys) => xs.slice(1).map((x, i) => line("path", xs[i], ys[i], x, ys[i + 1]));

function plot(description, yLabels, xLabels, marks) {
  const axis = (kind, labels) =>
    html("div", { class: kind }, labels.map((label) => html("span", {}, label)));
  const grid = [0, 0.5, 1].map((y) => line("grid", 0, y, 1, y));
  return html(
    "div",
    { class: "plot" },
    axis("y-axis", yLabels),
    svg("svg", { role: "img", "aria-label": description }, grid, marks.flat()),
    axis("x-axis", xLabels),
  );
}

function readGroups(column, topic) {
  const groups = column.labels.map((label, group) => {
    const [share, lower, upper] = column.shares[topic.number][group];
    const known = column.n_clusters[group] > 1;
    const range = known ? `${(100 * lower).toFixed(1)}–${percent(upper)}` : "no interval";
    const size = count(column.n_documents[group], "document");
    const title = `${label}: ${percent(share)} (${range}), ${size}`;
    return { label, share, lower, upper, known, range, title, kind: known ? "" : "unknown" };
  });
  const needed = column.ceilings[topic.number];
  const step = 2 * 10 ** Math.floor(Math.log10(needed / 2));
  const top = Math.min(1, step * Math.ceil(needed / step));
  return { groups, top, scale: (share) => Math.min(share / top, 1) };
}

function groupRows({ groups, scale }) {
  const cells = groups.flatMap((group) => [
    html("span", { dir: "auto", title: group.title }, group.label),
    svg(
      "svg",
      { "aria-hidden": true },
      line("grid", 0, 0.5, 1, 0.5),
      line(`range ${group.kind}`, scale(group.lower), 0.5, scale(group.upper), 0.5),
      point(group.kind, scale(group.share), 0.5),
    ),
    html("span", { class: "figure" }, percent(group.share), html("small", {}, ` (${group.range})`)),
  ]);
  return html("div", { class: "rows" }, cells);
}

function prevalenceChart(column, topic) {
  const reading = readGroups(column, topic);
  if (!column.positions) return groupRows(reading);
  const { groups, top, scale } = reading;
  const xs = column.positions;
  const y = (share) => 1 - scale(share);
  const marks = groups.map((group, i) =>
    svg(
      "g",
      {},
      svg("title", {}, group.title),
      line(`range ${group.kind}`, xs[i], y(group.lower), xs[i], y(group.upper)),
      point(group.kind, xs[i], y(group.share)),
    ),
  );
  const yLabels = [top, top / 2, 0].map((share) => `${Number((100 * share).toPrecision(3))}%`);
  const trend = path(xs, groups.map((group) => y(group.share)));
  const values = html("details", {}, html("summary", {}, "Values"));
  values.addEventListener("toggle", () => values.append(groupRows(reading)), { once: true });
  const middle = xs.findIndex((x, i) => x > 0.45 && x < 0.6 && groups[i].label.length <= 10);
  const inner = html("span", { class: "inner", "--at": percent(xs[middle]) }, groups[middle]?.label);
  const xLabels = [groups[0].label, middle < 0 ? "" : inner, groups.at(-1).label];
  const description = `Topic ${topic.number} by ${column.name}`;
  return html("div", {}, plot(description, yLabels, xLabels, [marks, trend]), values);
}

function drawTrace() {
  const { sweeps, values, burn_in: burnIn } = trace;
  if (!sweeps.length) return byId("trace").append(note("This model has no trace."));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = Math.max(sweeps.at(-1), 1);
  const xs = sweeps.map((sweep) => sweep / last);
  const ys = values.map((value) => (high > low ? (high - value) / (high - low) : 0.5));
  const yLabels = [high, (high + low) / 2, low].map((value) =>
    value.toLocaleString("en", { maximumSignificantDigits: 4 }));
  const marks = [
    line("boundary", burnIn / last, 0, burnIn / last, 1), path(xs, ys), point("", 1, ys.at(-1)),
  ];
  byId("trace").append(plot("Log-likelihood by sweep", yLabels, ["0", count(last, "sweep")], marks));
}

// The list: sorting and searching

function arrangeRows() {
  const value = ({ [state.sortBy]: held }) => (Array.isArray(held) ? held.length : held ?? -2);
  const use = (topic) => state.uses?.get(topic.number) ?? 0;
  const order = state.sortBy === "use"
    ? (a, b) => use(b) - use(a)
    : (a, b) => (value(a) - value(b)) * (state.ascending ? 1 : -1);
  byId("table").tBodies[0].append(...[...topics].sort(order).map((topic) => rows[topic.number]));
  for (const button of document.querySelectorAll("[data-sort]")) {
    const direction = state.ascending ? "ascending" : "descending";
    button.parentNode.ariaSort = button.dataset.sort === state.sortBy ? direction : null;
  }
}

function sortBy(field) {
  state.ascending = field === state.sortBy ? !state.ascending : field === "number";
  state.sortBy = field;
  arrangeRows();
}

const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
// The index is most of the page, so it is read at the first search.
let index, foldedWords;

function usesOf(place) {
  if (place === undefined) return new Map();
  const first = index.n_uses.slice(0, place).reduce((sum, n) => sum + n, 0);
  const users = index.topics.slice(first, first + index.n_uses[place]);
  return new Map(users.map((topic, i) => [topic, index.percentages[first + i]]));
}

// Places in the index of the words that hold the query: itself, then those that begin with it.
function findWords(query) {
  index ??= JSON.parse(byId("index").textContent);
  foldedWords ??= index.words.map(fold);
  const wanted = fold(query);
  const tiers = [[], [], [], []];
  foldedWords.forEach((word, place) => {
    if (index.words[place] === query) tiers[0].push(place);
    else if (word === wanted) tiers[1].push(place);
    else if (word.includes(wanted)) tiers[word.startsWith(wanted) ? 2 : 3].push(place);
  });
  return tiers.flat().slice(0, MOST_SUGGESTIONS);
}

function showUses(place) {
  const query = byId("search").value.trim();
  const word = index?.words[place];
  state.uses = query ? usesOf(place) : null;
  rows.forEach((row, number) => {
    const share = state.uses?.get(number);
    row.hidden = Boolean(query) && share === undefined;
    row.querySelector(".usage").textContent =
      share === undefined ? "" : `${share || "Under 1"}% of the uses of “${word}”`;
  });
  for (const chip of byId("suggestions").children) chip.ariaPressed = chip.value === String(place);
  byId("found").textContent = !query ? ""
    : word === undefined ? `No topic makes much use of “${query}”.`
    : `“${word}” is mainly used by ${count(state.uses.size, "topic")}.`;
  Object.assign(state, { sortBy: query ? "use" : "number", ascending: true });
  arrangeRows();
}

function search() {
  const query = byId("search").value.trim();
  const places = query ? findWords(query) : [];
  const chips = places.map((place) =>
    html("button", { type: "button", value: place, onclick: () => showUses(place) },
      index.words[place]));
  byId("suggestions").replaceChildren(...(chips.length > 1 ? chips : []));
  showUses(places[0]);
}

// One topic

function drawWords() {
  const ranking = byId("ranking").querySelector(":checked").value;
  const { words } = topics[state.open];
  const highest = words.probability[0]?.[1];
  const items = words[ranking].map(([word, probability]) =>
    html(
      "li",
      { "--fill": probability / highest },
      html("span", { dir: "auto" }, word),
      html("span", { class: "figure" }, percent(probability, 2)),
    ),
  );
  byId("words").replaceChildren(...items);
  byId("ranking-note").textContent = items.length
    ? `${RANKINGS[ranking]} Bars show each word’s probability in the topic.`
    : "This topic has no words.";
}

function documentCard({ row, share, n_tokens: nTokens, fields, excerpt, counts }) {
  const facts = html(
    "p",
    { class: "totals" },
    html("b", {}, `Row ${row}`),
    html("span", {}, `${percent(share, 0)} of ${count(nTokens, "token")}`),
    fields.map(([name, value]) => html("span", {}, `${name}: ${value}`)),
  );
  // An excerpt alternates between plain text and the topic's words.
  const body = excerpt
    ? html("blockquote", { dir: "auto" }, excerpt.map((t, i) => (i % 2 ? html("mark", {}, t) : t)))
    : html("div", { class: "chips" }, counts.map(([word, n]) => html("span", {}, `${word} × ${n}`)));
  return html("div", { class: "document" }, facts, body);
}

function openTopic(number) {
  const topic = topics[number];
  state.open = number;
  rows.forEach((row, other) => row.setAttribute("aria-current", other === number));
  byId("title").textContent = `Topic ${number}`;
  byId("name").value = topic.name;
  byId("figures").replaceChildren(
    figure(percent(topic.share), "of tokens"),
    topic.coherence === null ? "" : figure(topic.coherence.toFixed(2), "coherence"),
    topic.support === null ? "" : figure(percent(topic.support, 0), "support"),
  );
  byId("warnings").replaceChildren(...topic.flags.map((flag) => html("p", {}, FLAGS[flag])));
  drawWords();
  const nearest = topic.nearest.map(([other, similarity]) =>
    topicButton(topics[other], html("span", { class: "figure" }, `${similarity.toFixed(2)} alike`)));
  const orElse = (nodes, text) => (nodes.length ? nodes : [note(text)]);
  byId("nearest").replaceChildren(...orElse(nearest, "No other topic shares its words."));
  byId("documents").replaceChildren(
    ...orElse(topic.documents.map(documentCard), "No document uses this topic."));
  byId("charts").replaceChildren(
    ...columns.flatMap((column) => [
      html("h3", {}, "Share of tokens by ", html("b", {}, column.name)),
      prevalenceChart(column, topic),
      note(column.note),
    ]),
  );
}

function visit(number) {
  showView("topics");
  byId("topics").classList.add("reading");
  openTopic(number);
  byId("detail").scrollTop = 0;
  const takesThePage = byId("back").offsetParent !== null;
  if (takesThePage) window.scrollTo(0, 0);
  byId("title").focus({ preventScroll: true });
}

function backToList() {
  byId("topics").classList.remove("reading");
  const row = rows[state.open];
  (row.hidden ? byId("search") : row.querySelector("button")).focus();
}

// Names

function rename(number, name) {
  topics[number].name = name.trim();
  rows[number].querySelector(".name").textContent = topics[number].name;
  // A JSON string is also a Python string.
  const entries = topics.filter((t) => t.name).map((t) => `    ${t.number}: ${JSON.stringify(t.name)},\n`);
  byId("code").value = entries.length ? `{\n${entries.join("")}}` : "{}";
  byId("copied").textContent = "";
}

// Storage is refused in notebooks and private windows, where names last until the page closes.
function withStorage(action) {
  try {
    action(window.localStorage);
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

function typeName(number, name) {
  rename(number, name);
  withStorage((storage) => storage.setItem(key, JSON.stringify(topics.map((t) => t.name))));
}

function drawNames() {
  const fields = topics.map((topic) =>
    html(
      "label",
      {},
      html("span", { class: "number" }, topic.number),
      html("input", {
        type: "text", value: topic.name, dir: "auto", "aria-label": `Name of topic ${topic.number}`,
        oninput: (event) => typeName(topic.number, event.target.value),
      }),
      html("span", { class: "words", dir: "auto" }, firstWords(topic, 6)),
    ),
  );
  byId("name-list").replaceChildren(...fields);
}

function copyNames() {
  byId("code").select();
  // Unlike navigator.clipboard, this also works in a notebook's frame and over plain HTTP.
  const copied = document.execCommand("copy");
  byId("copied").textContent = copied ? "Copied." : "Selected. Copy it with the keyboard.";
}

// Sections

function drawMultiples() {
  if (!columns.length) return;
  const column = columns[byId("column").selectedIndex];
  byId("column-note").textContent = `${column.note} Each topic has its own scale.`;
  byId("multiples").replaceChildren(
    ...topics.map((topic) =>
      html("div", { class: "card" }, topicButton(topic), prevalenceChart(column, topic))),
  );
}

function showView(name) {
  for (const view of document.querySelectorAll(".view")) view.hidden = view.id !== name;
  for (const button of document.querySelectorAll("[data-view]")) {
    button.setAttribute("aria-current", button.dataset.view === name);
  }
  if (name === "topics") openTopic(state.open);
  if (name === "prevalence") drawMultiples();
  if (name === "names") drawNames();
}

function moveInList(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const shown = [...byId("table").tBodies[0].rows].filter((row) => !row.hidden);
  const next = shown[shown.indexOf(event.target.closest("tr")) + step];
  if (!next) return;
  next.querySelector("button").focus();
  openTopic(rows.indexOf(next));
}

function start() {
  const largest = Math.max(...topics.map((topic) => topic.share));
  rows.forEach((row, number) => {
    row.querySelector(".size").style.setProperty("--fill", topics[number].share / largest);
    row.addEventListener("click", () => visit(number));
    row.addEventListener("keydown", moveInList);
  });
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.addEventListener("click", () => sortBy(button.dataset.sort));
  }
  for (const button of document.querySelectorAll("[data-view]")) {
    button.addEventListener("click", () => showView(button.dataset.view));
  }
  byId("search").addEventListener("input", search);
  byId("ranking").addEventListener("change", drawWords);
  byId("name").addEventListener("input", (event) => typeName(state.open, event.target.value));
  byId("back").addEventListener("click", backToList);
  byId("detail").addEventListener("keydown", (event) => event.key === "Escape" && backToList());
  byId("copy").addEventListener("click", copyNames);
  byId("column")?.addEventListener("change", drawMultiples);

  let names = topics.map((topic) => topic.name);
  withStorage((storage) => (names = JSON.parse(storage.getItem(key)) ?? names));
  names.forEach((name, number) => rename(number, name));
  byId("detail").hidden = false;
  openTopic(0);
  drawTrace();
}

start();
