// The review: a list of bouts or of sources, and the decisions on them. `work` holds a decision under the number of its
// bout, and each added animal under a key that begins with "add".
"use strict";

const ROW = 48;
const { items, sources } = DATA;
const itemsBySource = sources.map(() => []);
items.forEach((item, number) => itemsBySource[item.source].push(Object.assign(item, { number })));

const undone = [];
const view = { bySource: false, listed: items, at: 0, time: 0, range: null, isPlaying: false };
const currentItem = () => (view.bySource ? undefined : view.listed[view.at]);
const currentSource = () => (view.bySource ? view.at : currentItem()?.source ?? 0);
const isOpen = (item) => !item.reviewed && !work.get(item.number);
const added = () => [...work.entries].filter(([key]) => key.startsWith("add")).sort();

function go(at) {
  view.at = Math.max(Math.min(at, view.listed.length - 1), 0);
  const time = currentItem()?.time ?? sources[currentSource()].scenes[0]?.time ?? 0;
  Object.assign(view, { time, range: null, isPlaying: false });
  const list = $("list"), top = view.at * ROW;
  $("rows").style.height = `${view.listed.length * ROW}px`;
  list.scrollTop = Math.min(Math.max(list.scrollTop, top + 3 * ROW - list.clientHeight), top - ROW);
}

function list(bySource, wanted) {
  const filter = $("filter").value;
  const fits = (item) => filter === "all" || (filter === "named" ? !MEANINGS.has(item.name) : filter === `=${item.name}`);
  if (wanted && !bySource && !fits(wanted)) {
    $("filter").value = "all";
    return list(bySource, wanted);
  }
  Object.assign(view, { bySource, listed: bySource ? sources : items.filter(fits) });
  go(wanted ? view.listed.indexOf(wanted) : view.listed.findIndex(isOpen));
}

function change(key, value) {
  undone.push([key, work.get(key)]);
  work.set(key, value);
  learn(value?.individual);
}

function decide(action, individual = "") {
  const item = currentItem();
  if (!item) return;
  change(item.number, { action: individual === item.name ? "confirm" : action, individual });
  const next = view.listed.findIndex((other, at) => at > view.at && isOpen(other));
  go([next, view.listed.findIndex(isOpen), view.at].find((at) => at >= 0));
}

function secondsIn(text) {
  const isTime = /^(\d+:){0,2}\d+([.,]\d+)?$/.test(text.trim());
  return isTime ? text.replace(",", ".").split(":").reduce((sum, part) => 60 * sum + Number(part), 0) : NaN;
}

function add() {
  const number = currentSource(), source = sources[number];
  const [from, to] = view.range ?? [view.time, Math.min(view.time + 1, source.length)];
  $("player").pause();
  $("picker-times").hidden = source.still;
  $("from").value = clock(Math.floor(from * 10) / 10);
  $("to").value = clock(to);
  picker.open("Who was missed?", null, (individual) => {
    const [start, end] = source.still ? [0, 0] : [$("from").value, $("to").value].map(secondsIn);
    if (!source.still && !(start < end)) return "Give a start and a later end, such as 1:02.5.";
    if (!source.covered.some(([first, last]) => source.still || (first < end && start < last))) {
      return "The results do not cover that. Run it first, or tag it in a label table.";
    }
    const key = `add ${Date.now()} ${work.entries.size}`;
    change(key, { source: number, start, end: Math.min(end, source.length), action: "add", individual });
    view.range = null;
  });
}

function save() {
  const rowOf = ({ source, start, end, name = "", boxes = "" }, { action, individual }) => {
    const { path, still, fingerprint } = sources[source];
    return [path, ...(still ? ["", ""] : [start, end]), action, name, individual, boxes, DATA.round, fingerprint];
  };
  const decided = items.filter((item) => work.get(item.number)).map((item) => [item, work.get(item.number)]);
  const rows = [...decided, ...added().map(([, one]) => [one, one])];
  rows.sort(([a], [b]) => a.source - b.source || a.start - b.start);
  const isName = (at) => ["predicted", "individual"].includes(DATA.columns[at]);
  const all = [...DATA.earlier, ...rows.map((pair) => rowOf(...pair))];
  saveTable("corrections.csv", all.map((row) => row.map((cell, at) => (isName(at) ? keptAsText(cell) : cell))));
}

function seekScene(step) {
  const times = sources[currentSource()].scenes.map((scene) => scene.time);
  const time = step > 0 ? times.find((time) => time > view.time) : times.findLast((time) => time < view.time);
  if (time !== undefined) Object.assign(view, { time, isPlaying: false });
}

function watch(time) {
  const source = sources[currentSource()], player = $("player");
  view.time = time;
  if (source.still || !source.url || source.isUnplayable) return;
  view.isPlaying = true;
  if (player.getAttribute("src") !== source.url) player.src = source.url;
  player.currentTime = time + 0.001;
}

const actions = {
  confirm: () => decide("confirm", currentItem().name),
  rename() {
    $("picker-times").hidden = true;
    picker.open("Who is it?", MEANINGS.has(currentItem().name) && currentItem().like, (name) => decide("rename", name));
  },
  reject: () => decide("reject"),
  remove: () => decide("remove"),
  add,
  undo() {
    const [key, value] = undone.pop() ?? [currentItem()?.number];
    if (key === undefined) return;
    work.set(key, value);
    if (items[key]) list(false, items[key]);
  },
  next: () => go(view.at + 1),
  previous: () => go(view.at - 1),
  earlier: () => seekScene(-1),
  later: () => seekScene(1),
  play() {
    if (view.isPlaying && !$("player").paused) return $("player").pause();
    if (!view.isPlaying) watch(currentItem()?.start ?? view.time);
    if (view.isPlaying) $("player").play().catch(() => {}); // the player's own error event says why
  },
  switch: () => list(!view.bySource, view.bySource ? null : sources[currentSource()]),
  save,
};

function verdictOf(item) {
  const { action, individual } = work.get(item.number) ?? {};
  const words = { confirm: "✓ confirmed", rename: `→ ${individual}`, reject: "✗ rejected", remove: "✗ no animal" };
  return make("span", { className: action ?? "faint" }, words[action] ?? (item.reviewed ? "✓ reviewed earlier" : ""));
}

function nameOf(name) {
  const dot = make("span", { className: "dot" });
  dot.style.background = colourOf(name);
  return make("span", {}, dot, name);
}

const placeOf = (one) => (sources[one.source].still ? "" : `${clock(one.start)} to ${clock(one.end)}`);
const certaintyOf = (item) => (MEANINGS.has(item.name) ? "" : `${(Math.floor(item.certainty * 1000) / 10).toFixed(1)}%`);

function barsOf(number) {
  const bars = itemsBySource[number].map((item) => {
    const decision = work.get(item.number), { start, end } = item;
    const isGone = decision && !decision.individual;
    return { item, start, end, name: decision?.individual || item.name, isGone, isCurrent: item === currentItem() };
  });
  return [...bars, ...added().filter(([, one]) => one.source === number).map(([, one]) => ({ ...one, name: one.individual }))];
}

// Only the rows in sight are in the document.
function showRows() {
  const first = Math.floor($("list").scrollTop / ROW);
  const rows = view.listed.slice(first, first + Math.ceil($("list").clientHeight / ROW) + 1).map((one, offset) => {
    const line = (className, ...parts) => make("div", { className }, ...parts);
    const file = (view.bySource ? one : sources[one.source]).name.split(/[\\/]/).slice(-2).join("/");
    const lines = view.bySource
      ? [line("", make("span", {}, file)), make("canvas", {})]
      : [
          line("", nameOf(one.name), work.get(one.number) || one.reviewed ? verdictOf(one) : certaintyOf(one)),
          line("faint", make("span", {}, file), sources[one.source].still ? "" : clock(one.start)),
        ];
    const at = first + offset;
    const row = make("div", { className: at === view.at ? "row current" : "row", onclick: () => go(at) }, ...lines);
    row.style.top = `${at * ROW}px`;
    return row;
  });
  $("rows").replaceChildren(...rows);
  if (view.bySource) rows.forEach((row, at) => drawTimeline(row.lastChild, sources[first + at], barsOf(first + at)));
}

function showComparison(item) {
  const own = item.views.filter((one) => one.picture), like = individuals.get(item.like);
  const isStill = sources[item.source].still;
  $("crops").replaceChildren(...own.map(({ picture, time }) =>
    Object.assign(figure(picture, isStill ? "" : clock(time)), { onclick: () => watch(time) })));
  const photos = [...new Set([item.match, ...(like?.photos ?? [])])]
    .filter((photo) => photo && !own.some((one) => one.picture === photo)).slice(0, 4);
  $("references").replaceChildren(...photos.map((photo) => figure(photo, photo === item.match ? "most similar" : "")));
  const who = item.like === item.name ? item.name : `Most like ${item.like}`;
  $("origin").textContent = photos.length ? `${who}: ${like.origin}` : "No reference photos. Give some with --photos.";
}

function showStage(source, item) {
  const scenes = source.scenes.filter((scene) => scene.picture), away = (scene) => Math.abs(scene.time - view.time);
  const scene = scenes.reduce((best, other) => (away(other) < away(best) ? other : best), scenes[0]);
  const picture = scene?.picture ?? (source.still ? source.url : null);
  if (!view.isPlaying) $("player").pause();
  if (!view.isPlaying && scene) view.time = scene.time;
  $("player").hidden = !view.isPlaying;
  $("scene").hidden = view.isPlaying || !picture;
  $("nothing").hidden = view.isPlaying || Boolean(picture);
  if (picture && $("scene").getAttribute("src") !== picture) $("scene").src = picture;
  const place = !$("scene").hidden && $("scene").complete && item?.time === scene?.time && item?.place;
  $("outline").style.display = place ? "" : "none";
  if (place) {
    const { naturalWidth: width, naturalHeight: height } = $("scene"), [x1, y1, x2, y2] = place;
    $("outline").setAttribute("viewBox", `0 0 ${width} ${height}`);
    const box = { x: x1 * width, y: y1 * height, width: (x2 - x1) * width, height: (y2 - y1) * height };
    for (const pair of Object.entries({ ...box, stroke: colourOf(item.name) })) $("outline").firstChild.setAttribute(...pair);
  }
  const state = !source.covered.length ? "This file was not processed."
    : source.still ? ""
    : source.isUnplayable || !source.url ? "The video cannot be played here; ← and → step through its pictures."
    : "Click to watch; drag to mark the time of a missed animal.";
  $("hint").textContent = source.still || !source.covered.length ? state : `${clock(view.time)} · ${state} Red time was not looked at.`;
}

function showTimeline() {
  drawTimeline($("timeline"), sources[currentSource()], barsOf(currentSource()), view);
}

function show() {
  const item = currentItem(), source = sources[currentSource()], left = items.filter(isOpen).length;
  $("progress").textContent = `${items.length - left} of ${items.length} reviewed, ${added().length} added`;
  $("switch").lastChild.textContent = view.bySource ? " Show bouts" : " Show videos and photos";
  $("filter").hidden = view.bySource;
  $("comparison").hidden = !item;
  for (const id of ["confirm", "rename", "reject", "remove"]) $(id).disabled = !item;
  $("title").replaceChildren(item ? nameOf(item.name) : source.name);
  const facts = item && [source.name, placeOf(item), item.track === null ? "" : `track ${item.track}`, certaintyOf(item) && `certainty ${certaintyOf(item)}`];
  if (item?.brief) facts.push("too brief to count unless you confirm or rename it");
  $("facts").textContent = item ? facts.filter(Boolean).join(" · ") : `${itemsBySource[currentSource()].length} bouts`;
  $("verdict").replaceChildren(item ? verdictOf(item) : "");
  $("added").replaceChildren(...added().filter(([, one]) => one.source === currentSource()).map(([key, one]) =>
    make("button", { className: "add", title: "Take it out", onclick: () => change(key) }, `+ ${one.individual} ${placeOf(one)} ×`)));
  if (item) showComparison(item);
  showStage(source, item);
  showTimeline();
  showRows();
}

let pressed = null;
$("timeline").onpointerdown = (event) => {
  pressed = { ...$("timeline").placeOf(event), x: event.clientX };
  view.range = null;
  $("timeline").setPointerCapture(event.pointerId);
};
$("timeline").onpointermove = (event) => {
  if (!pressed || Math.abs(event.clientX - pressed.x) < 5) return;
  view.range = [pressed.time, $("timeline").placeOf(event).time].sort((a, b) => a - b);
  showTimeline();
};
$("timeline").onpointerup = () => {
  if (pressed && !view.range) {
    const { name, time } = pressed;
    const bar = barsOf(currentSource()).find((bar) => bar.item && bar.name === name && bar.start <= time && time <= bar.end);
    if (bar) list(false, bar.item);
    watch(time);
  }
  pressed = null;
};
$("player").ontimeupdate = () => {
  if (!view.isPlaying) return;
  view.time = $("player").currentTime;
  showStage(sources[currentSource()], currentItem());
  showTimeline();
};
$("player").onerror = $("player").onloadedmetadata = () => {
  if (!$("player").error && $("player").videoWidth) return; // some browsers play only the sound of a video
  sources.find((source) => source.url === $("player").getAttribute("src")).isUnplayable = true;
  view.isPlaying = false;
  show();
};
$("scene").onload = () => showStage(sources[currentSource()], currentItem());
$("list").onscroll = showRows;
$("filter").onchange = () => {
  $("filter").blur();
  list(false);
  show();
};

for (const decision of work.entries.values()) learn(decision.individual);
const seen = [...new Set(items.map((item) => item.name))].sort((a, b) => a.localeCompare(b));
$("filter").append(...seen.map((name) => make("option", { value: `=${name}` }, `Only ${name}`)));
list(!items.length);
start(actions, show, () => false);
