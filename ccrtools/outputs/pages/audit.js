// The audit: for each stretch, everyone who is visible at any moment of it. `work` holds each answer, a list of names,
// under the number of its stretch.
"use strict";

const { stretches } = DATA;
let at, ticked;

function go(number) {
  at = Math.max(Math.min(number, stretches.length - 1), 0);
  ticked = new Set(work.get(at));
  const { media, still } = stretches[at];
  $("player").hidden = still || !media;
  $("scene").hidden = !still || !media;
  $("nothing").hidden = Boolean(media);
  if (media) $(still ? "scene" : "player").src = media;
}

function tick(name) {
  learn(name);
  if (!ticked.delete(name)) ticked.add(name);
  if (work.get(at)) work.set(at, ticked.size ? [...ticked] : undefined);
}

function answer(names) {
  work.set(at, names);
  go(at + 1);
}

const actions = {
  done: () => answer([...ticked]),
  nobody: () => answer([]),
  unknown: () => tick(UNKNOWN),
  stranger: () => tick(STRANGER),
  find: () => picker.open("Who is there?", null, (name) => void (ticked.has(name) || tick(name))),
  clear() {
    work.set(at, undefined);
    ticked.clear();
  },
  next: () => go(at + 1),
  previous: () => go(at - 1),
  play: () => ($("player").paused ? $("player").play().catch(() => {}) : $("player").pause()),
  save() {
    saveTable("answers.csv", stretches.map(({ path, start, end, still, fingerprint }, number) => {
      const seen = work.get(number), times = still ? ["", ""] : [start, end];
      const names = keptAsText((seen ?? []).join("; "));
      return [number + 1, path, ...times, seen ? "yes" : "no", names, stretches.length, DATA.outOf, fingerprint];
    }));
  },
};

function show() {
  const answered = stretches.map((_, number) => Boolean(work.get(number))), count = answered.filter(Boolean).length;
  const skipped = answered.lastIndexOf(true) + 1 - count, { name, start, end, still } = stretches[at];
  $("progress").textContent = `${count} of ${stretches.length} answered`
    + (skipped ? `; ${skipped} skipped, from number ${answered.indexOf(false) + 1}, which widens the intervals` : "");
  $("title").textContent = `${at + 1}. Who is visible${still ? "" : " at any moment"}?`;
  $("facts").textContent = still ? name : `${name} · ${clock(start)} to ${clock(end)}`;
  $("verdict").textContent = work.get(at) ? `✓ ${work.get(at).join(", ") || "nobody"}` : "";
  $("done").disabled = !ticked.size;
  for (const word of MEANINGS.keys()) $(word).setAttribute("aria-pressed", ticked.has(word));
  $("choices").replaceChildren(...[...individuals.values()].map(({ name, photos }, number) => {
    const key = make("kbd", {}, number < 9 ? `${number + 1} ` : "");
    const pictures = make("div", {}, ...photos.map((src) => make("img", { src, alt: "", loading: "lazy" })));
    const button = make("button", { onclick: () => tick(name) }, key, name, pictures);
    button.setAttribute("aria-pressed", ticked.has(name));
    return button;
  }));
}

function tickByNumber(key) {
  const name = /^[1-9]$/.test(key) && [...individuals.keys()][key - 1];
  if (name) tick(name);
  return Boolean(name);
}

for (const names of work.entries.values()) if (Array.isArray(names)) names.forEach(learn);
const origin = DATA.individuals.find((one) => one.origin)?.origin;
$("origin").textContent = origin ? `With ${origin}` : "No reference photos. Give some with --photos.";
go(stretches.findIndex((_, number) => !work.get(number)));
start(actions, show, tickByNumber);
