// One answer is shown at a time. Each change goes to the browser's storage at once, under
// a key of that answer's own, so that two tabs cannot undo each other's work.
"use strict";

const $ = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const label = JSON.parse($("bar").dataset.label);
const answers = all("article");
const prefix = `companion ${label.split} ${label.marker} `;
const memory = new Map(); // what the browser would not store
let place = 0;

function recall(key) {
  try {
    return memory.get(key) ?? JSON.parse(localStorage.getItem(prefix + key));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    localStorage.setItem(prefix + key, JSON.stringify(value));
    memory.delete(key);
  } catch {
    memory.set(key, value);
    tell("This browser is not keeping your work. Press Save marks before you close it.");
  }
}

function tell(text) {
  $("notice").textContent = text;
  $("notice").hidden = !text;
}

const rubric = (answer) =>
  all("fieldset").find((set) => set.dataset.guide === answer.dataset.guide);
const boxes = () => all("input", rubric(answers[place]));
const entries = () => answers.map((answer) => recall(answer.dataset.code));
const isMarked = (entry) => typeof entry?.mark === "number";
const isFaulty = (entry) => Boolean(entry?.other) && !isMarked(entry);
const isUnsaved = () =>
  entries().some(Boolean) && JSON.stringify(entries()) !== recall("saved");

// The typed mark if there is one, or else the sum of the items. Null if there is no mark.
function markOf(ticked, other) {
  const most = Number(rubric(answers[place]).dataset.points);
  if (other) {
    const typed = /^(\d+[.,]?|\d*[.,]\d+)$/.test(other) && Number(other.replace(",", "."));
    return typed !== false && typed <= most ? typed : null;
  }
  const total = ticked.reduce((sum, item) => sum + Number(boxes()[item - 1].value), 0);
  return ticked.length ? Math.min(most, Number(total.toFixed(6))) : null;
}

function record() {
  const code = answers[place].dataset.code;
  const ticked = boxes().flatMap((box, i) => (box.checked ? [i + 1] : []));
  const other = $("other").value.normalize("NFKC").trim();
  // A later change has a later time, even if the clock has been put back.
  const after = (Date.parse(recall(code)?.time) || 0) + 1;
  const time = new Date(Math.max(Date.now(), after)).toISOString();
  const comment = $("comment").value;
  keep(code, { code, mark: markOf(ticked, other), ticked, other, comment, time });
  summarise();
}

function summarise() {
  const now = entries();
  const [entry, most] = [now[place], Number(rubric(answers[place]).dataset.points)];
  $("mark").textContent = isMarked(entry)
    ? `Mark: ${entry.mark} of ${most}${entry.other && entry.ticked.length ? ", as typed" : ""}`
    : isFaulty(entry) ? `Give a number from 0 to ${most}` : "No mark yet";
  $("other").setAttribute("aria-invalid", isFaulty(entry));
  const marked = `${now.filter(isMarked).length} of ${answers.length} marked`;
  $("progress").textContent = marked + (isUnsaved() ? ", not yet in a file" : "");
  answers.forEach((answer, i) => {
    const mark = isMarked(now[i]) ? now[i].mark : "to mark";
    const text = `${i + 1}. ${answer.dataset.question}: ${mark}`;
    if ($("list")[i].text !== text) $("list")[i].text = text;
  });
}

function show(wanted) {
  place = Math.max(0, Math.min(wanted, answers.length - 1));
  const answer = answers[place];
  const entry = recall(answer.dataset.code);
  for (const key of ["guide", "work"]) {
    for (const part of all(`[data-${key}]`)) {
      const belongs = part.dataset[key] === answer.dataset[key];
      part.hidden = part.dataset.code ? part !== answer : !belongs;
    }
  }
  boxes().forEach((box, i) => (box.checked = Boolean(entry?.ticked.includes(i + 1))));
  $("other").value = entry?.other ?? "";
  $("comment").value = entry?.comment ?? "";
  $("list").selectedIndex = place;
  $("previous").disabled = place === 0;
  $("next").disabled = place === answers.length - 1;
  summarise();
}

function go(wanted) {
  tell("");
  show(wanted);
  keep("place", place);
  answers[place].focus({ preventScroll: true });
  answers[place].querySelector("h2").scrollIntoView({ block: "nearest" });
}

function unmarked() {
  const left = entries().flatMap((entry, i) => (isMarked(entry) ? [] : [i]));
  go(left.find((i) => i > place) ?? left[0] ?? place);
}

function noCredit() {
  boxes().forEach((box) => (box.checked = false));
  $("other").value = "0";
  record();
}

function save() {
  const now = entries();
  const text = JSON.stringify({ ...label, marks: now.filter(Boolean) }, null, 1);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = $("bar").dataset.file;
  link.click();
  const left = now.flatMap((entry, i) => (isMarked(entry) ? [] : [i + 1]));
  const some = left.slice(0, 10).join(", ") + (left.length > 10 ? ", …" : "");
  tell(`Look for ${link.download} among your downloads. ` +
    (left.length ? `These have no mark yet: ${some}.` : "Send it to the instructor."));
  keep("saved", JSON.stringify(now));
  summarise();
}

// Of an entry in the file and one here, the later is kept.
async function load() {
  const saved = await $("load").files[0]?.text().then(JSON.parse).catch(() => null);
  $("load").value = "";
  const isWhole = (entry) =>
    Array.isArray(entry?.ticked) &&
    ["code", "other", "comment", "time"].every((key) => typeof entry[key] === "string");
  const isOurs = saved?.split === label.split && saved.marker === label.marker;
  scrollTo(0, 0);
  if (!(isOurs && Array.isArray(saved.marks) && saved.marks.every(isWhole))) {
    return tell("That file is damaged, or was not saved from this page. Nothing changed.");
  }
  const later = saved.marks.filter((e) => e.time > (recall(e.code)?.time ?? ""));
  tell(`Answers brought up to date from that file: ${later.length}.`);
  later.forEach((entry) => keep(entry.code, entry));
  show(place);
}

const KEYS = {
  0: noCredit,
  m: () => {
    $("other").focus();
    $("other").select();
  },
  c: () => $("comment").focus(),
  n: () => go(place + 1),
  p: () => go(place - 1),
  u: unmarked,
};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  let action;
  if (event.altKey || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) action = { s: save, Enter: KEYS.n }[key];
  else if (key === "Escape") action = () => answers[place].focus({ preventScroll: true });
  else if (target === $("other")) action = key === "Enter" && KEYS.n;
  else if (target === $("comment")) return;
  else action = /^[1-9]$/.test(key) ? () => boxes()[key - 1]?.click() : KEYS[key];
  if (action) {
    event.preventDefault();
    action();
  }
});

$("desk").addEventListener("input", ({ target }) => {
  if (target.checked && $("other").value === "0") $("other").value = ""; // some credit
  record();
});
$("previous").onclick = KEYS.p;
$("next").onclick = KEYS.n;
$("none").onclick = noCredit;
$("save").onclick = save;
$("load").onchange = load;
$("list").onchange = () => {
  show($("list").selectedIndex);
  keep("place", place);
};
addEventListener("storage", () => show(place));
addEventListener("beforeunload", (event) => {
  if (memory.size && isUnsaved()) event.preventDefault();
});

answers.forEach(() => $("list").add(new Option()));
show(recall("place") ?? 0);
keep("place", place);
