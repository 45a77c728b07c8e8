// What the review and the audit share. Users' text only ever enters the page as text nodes.
"use strict";

const UNKNOWN = "unknown", STRANGER = "stranger";
const MEANINGS = new Map([[UNKNOWN, "cannot tell who"], [STRANGER, "none of the named"]]);
const individuals = new Map(DATA.individuals.map((one) => [one.name, one]));
const $ = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function clock(seconds) {
  const tenths = Math.round(seconds * 10), two = (number) => String(Math.floor(number)).padStart(2, "0");
  const minutes = tenths >= 36000 ? `${Math.floor(tenths / 36000)}:${two((tenths / 600) % 60)}` : Math.floor(tenths / 600);
  return `${minutes}:${two((tenths % 600) / 10)}.${tenths % 10}`;
}

function figure(picture, caption) {
  return make("figure", {}, make("img", { src: picture, alt: caption }), make("figcaption", {}, caption));
}

// The user's work. Each entry is stored under a key of its own, so two tabs never write over each other's.
const work = {
  entries: new Map(),
  prefix: `ccrtools ${DATA.id} `,
  load() {
    this.stored(() => {
      this.entries.clear();
      for (const key of Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) {
        this.entries.set(key.slice(this.prefix.length), JSON.parse(localStorage.getItem(key)));
      }
    });
  },
  get(key) {
    return this.entries.get(String(key));
  },
  set(key, value) {
    this.put(String(key), value);
    this.put("unsaved", true);
  },
  put(key, value) {
    value === undefined ? this.entries.delete(key) : this.entries.set(key, value);
    this.stored(() => {
      const name = this.prefix + key;
      value === undefined ? localStorage.removeItem(name) : localStorage.setItem(name, JSON.stringify(value));
    });
  },
  stored(step) {
    try {
      step();
    } catch {
      $("warning").hidden = false;
    }
  },
};

function csvCell(value) {
  if (typeof value !== "string") return String(value);
  const text = /^'*\s*[-=+@\t\r＝＋－＠]/.test(value) ? `'${value}` : value;
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// A spreadsheet would make 007 a number, so such a name gets an apostrophe too.
const keptAsText = (names) => names.replace(/^\d/, "'$&");

function saveTable(name, rows) {
  const lines = [DATA.columns, ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  make("a", { href, download: name }).click();
  work.put("unsaved", undefined);
}

// Asks for a name, by typing or with the arrows, and shows the photos of whoever is highlighted.
const picker = {
  open(title, first, accept) {
    Object.assign(this, { first, accept, at: 0 });
    $("picker-title").textContent = title;
    $("picker-text").value = $("picker-problem").textContent = "";
    $("picker").showModal();
    this.show();
  },
  choices() {
    const typed = $("picker-text").value.normalize("NFC").trim().replace(/\s+/g, " ");
    const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    const isTyped = (name) => name.toLowerCase() === typed.toLowerCase();
    const rank = (name) => (isTyped(name) ? 0 : !plain(name).startsWith(plain(typed)) ? 3 : name === this.first ? 1 : 2);
    const known = [...individuals.keys(), ...MEANINGS.keys()].filter((name) => plain(name).includes(plain(typed)));
    known.sort((a, b) => rank(a) - rank(b));
    return typed && !known.some(isTyped) ? [...known, typed] : known;
  },
  show() {
    const names = this.choices(), chosen = individuals.get(names[this.at]);
    $("picker-names").replaceChildren(...names.map((name, at) => {
      const note = MEANINGS.get(name) ?? (individuals.has(name) ? "" : "a new name");
      const properties = { className: at === this.at ? "current" : "", onclick: () => this.choose(name) };
      return make("div", properties, name, " ", make("span", { className: "faint" }, note));
    }));
    $("picker-names").children[this.at]?.scrollIntoView({ block: "nearest" });
    $("picker-origin").textContent = chosen?.origin ? `${chosen.name}: ${chosen.origin}` : "";
    $("picker-photos").replaceChildren(...(chosen?.photos ?? []).slice(0, 4).map((photo) => figure(photo, "")));
  },
  choose(name) {
    const isUnfit = /[,;|\p{C}]/u.test(name) || /^(partial\.*|(unknown|stranger)\.+)$/i.test(name);
    const problem = isUnfit ? "A name cannot hold , ; or |, nor be the word partial." : this.accept(name);
    $("picker-problem").textContent = problem ?? "";
    if (!problem) $("picker").close();
  },
};

function learn(name) {
  if (name && !individuals.has(name) && !MEANINGS.has(name)) individuals.set(name, { name, photos: [] });
}

// Each button names its keys and its action in the HTML. `other` takes any other key, and says whether it used it.
function start(actions, show, other) {
  const buttons = [...document.querySelectorAll("button[data-keys]")];
  const refresh = () => {
    $("save").classList.toggle("due", Boolean(work.get("unsaved")));
    $("unsaved").hidden = !work.get("unsaved");
    show();
  };
  for (const button of buttons) button.onclick = () => actions[button.id]();
  addEventListener("click", (event) => {
    if ($("picker").open || event.target.closest("select, a")) return;
    document.activeElement.blur();
    refresh();
  });
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase(), isCommand = event.ctrlKey || event.metaKey;
    const isTargets = event.target.matches("select") || (event.target.matches("button") && ["enter", " "].includes(key));
    if ($("picker").open || isTargets || event.altKey || (isCommand && !["s", "z"].includes(key))) return;
    const button = buttons.find((button) => button.dataset.keys.split(" ").includes(key === " " ? "space" : key));
    if (button) {
      // A key that is held down must not decide on bouts that nobody has seen.
      if (!button.disabled && (!event.repeat || "repeats" in button.dataset)) actions[button.id]();
    } else if (event.repeat || !other(key)) return;
    event.preventDefault();
    refresh();
  });
  $("picker").onkeydown = (event) => {
    if (!$("picker").open) return; // it keeps the focus for a moment after closing
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key], names = picker.choices();
    if (step) {
      picker.at = (picker.at + step + names.length) % names.length;
      picker.show();
    } else if (event.key === "Enter" && !event.isComposing) {
      picker.choose(names[picker.at]);
      refresh();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  };
  $("picker-text").oninput = () => {
    picker.at = 0;
    picker.show();
  };
  addEventListener("storage", () => {
    work.load();
    refresh();
  });
  addEventListener("beforeunload", (event) => {
    if (work.get("unsaved") && !$("warning").hidden) event.preventDefault();
  });
  addEventListener("resize", refresh);
  refresh();
}

work.load();
