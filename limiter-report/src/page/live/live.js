
const byId = (id) => document.getElementById(id);
const controls = () => [...document.querySelectorAll(".control[data-name]")];
const STATUS = {
  working: "Working…",
  estimate: "An estimate; checking it…",
  done: "Up to date.",
  stale: "A log or lookup table has changed since it was read. Choose Read again.",
  gone: "limiter explore has stopped.",
};

/** What the page asks to see. The server's copy counts once it has caught up with this one. */
let choice = { values: {}, policy: null, client: null, product: null };
let view = { version: 0, parts: {} };
/** The heat map that was clicked, which stays for the next click while only its own values change. */
let map = null;

// Requests go one at a time, so that they arrive in order, and a choice that has been overtaken is never sent.
let [sending, unsent, lastSent] = [Promise.resolve(), 0, 0];
function post(path, body = () => "") {
  unsent++;
  setStatus("working");
  sending = sending.then(async () => {
    const text = body();
    const reply = text === null ? null : await fetch(path, { method: "POST", body: text }).catch(() => null);
    if (reply?.ok) lastSent = await reply.json();
    unsent--;
    showChoice();
  });
}

function choose(change) {
  const chosen = (choice = { ...choice, ...change });
  post("choice", () => (chosen === choice ? JSON.stringify(chosen) : null));
  showChoice();
}

/** A client stays in view, but under the new setting. */
function setValues(values, policy = choice.policy) {
  choose({ values, policy, client: choice.client && { key: choice.client.key, setting: null } });
}

function setValue(control, value) {
  const values = { ...choice.values, [control.dataset.name]: value };
  if (!value || value === control.dataset.value) delete values[control.dataset.name];
  setValues(values);
}

function setStatus(state) {
  if (document.body.className === "gone") return;
  if (state === "done" && view.is_stale && !view.blame) state = "stale";
  document.body.className = state;
  byId("status").textContent = state === "done" && view.blame ? "There is a mistake." : STATUS[state];
}

/** Makes the controls agree with the choice. */
function showChoice() {
  const isCurrent = !unsent && view.handled >= lastSent;
  if (isCurrent) choice = view.choice;
  setStatus(isCurrent ? view.state : "working");
  for (const control of controls()) {
    const { name } = control.dataset;
    const isChanged = Object.hasOwn(choice.values, name);
    const value = isChanged ? choice.values[name] : control.dataset.value;
    const [field, slider] = control.querySelectorAll("input, select");
    if (field.shown !== value) field.value = field.shown = value;
    control.classList.toggle("changed", isChanged);
    if (isCurrent && view.blamed.includes(name)) control.dataset.mistake = view.blame;
    else delete control.dataset.mistake;
    if (slider) showStop(slider, value);
  }
  if (byId("policy")) byId("policy").value = choice.policy ?? "";
  byId("product").value = choice.product ?? "";
  showMap();
}

/** A slider is faint while its value is a list, or is none of its stops. */
function showStop(slider, value) {
  const stop = slider.dataset.stops.split("\n").indexOf(value);
  if (stop >= 0) slider.value = stop;
  slider.classList.toggle("unset", stop < 0);
}

/** The values and the policy of a heat map's cell, whose id is its policy, its workload and its place on each axis. */
function cellChoice(cell) {
  const [policy, , ...places] = cell.dataset.setting.split(",");
  const values = { ...map.choice.values };
  map.axes.forEach((axis, index) => axis && places[index] && (values[axis.name] = axis.values[places[index]]));
  return { values, policy: map.policies[policy] ?? map.choice.policy };
}

function showMap() {
  if (!map) return;
  const others = (values) => Object.entries(values).filter(([name]) => !map.axes.some((axis) => axis?.name === name));
  const same = (a, b) => JSON.stringify(a.sort()) === JSON.stringify(b.sort());
  const isBack = same(Object.entries(choice.values), Object.entries(map.choice.values));
  if (isBack || map.saves !== view.saves || !same(others(choice.values), others(map.choice.values))) {
    map = null;
    return byId("live-map").replaceChildren();
  }
  for (const cell of byId("live-map").querySelectorAll("[data-setting]")) {
    const { values, policy } = cellChoice(cell);
    cell.classList.toggle("chosen", policy === choice.policy && same(Object.entries(values), Object.entries(choice.values)));
  }
}

function chooseCell(cell) {
  if (!cell.closest("#live-map")) {
    map = { axes: view.axes, policies: view.policies, saves: view.saves, choice: view.shown };
    const back = button("Back to the sweep", () => setValues(map.choice.values, map.choice.policy));
    const figure = Object.assign(cell.closest("figure").cloneNode(true), { id: "" });
    byId("live-map").replaceChildren(make("h2", {}, "The sweep ", back), figure);
    scrollTo(0, 0);
  }
  const { values, policy } = cellChoice(cell);
  setValues(values, policy);
}

/** Replaces a part, and keeps what was open, sorted and filtered in it. */
function replace(id, html) {
  const part = byId(id);
  const open = [...part.querySelectorAll("details")].map((details) => details.open);
  const sheets = [...part.querySelectorAll(".sheet")].map((element) => element.sheet);
  part.innerHTML = html;
  equip(part);
  part.querySelectorAll("details").forEach((details, index) => (details.open = open[index]));
  for (const { sheet } of part.querySelectorAll(".sheet")) sheet.resume(sheets.find((old) => old.title === sheet.title));
  for (const listing of part.querySelectorAll("[data-text]")) {
    const text = JSON.parse(listing.dataset.text);
    const copy = button("Copy", () => navigator.clipboard.writeText(text));
    const save = button("Save", () => download(listing.dataset.file, new Blob([text])));
    listing.append(make("div", { className: "tools" }, copy, save));
  }
}

/**
 * An estimate charts fewer settings, so charts keep their heights, or all below them would jump up and back.
 * For the same reason those that it lacks stay, faded.
 */
function show(next) {
  const charts = () => [...document.querySelectorAll("#charts, #charts figure")];
  const heights = new Map(charts().map((chart) => [chart.id, chart.offsetHeight]));
  const before = [...document.querySelectorAll("#charts figure")];
  for (const [id, html] of Object.entries(next.parts)) if (html !== view.parts[id]) replace(id, html);
  if (next.state === "done") document.querySelectorAll("figure.outdated").forEach((figure) => figure.remove());
  else before.forEach((figure, place) => byId(figure.id) ?? keep(figure, before[place - 1]));
  for (const chart of charts()) chart.style.minHeight = next.state === "done" ? "" : `${heights.get(chart.id) ?? 0}px`;
}

function keep(figure, previous) {
  figure.classList.add("outdated");
  (previous ? byId(previous.id) : document.querySelector("#charts h2"))?.after(figure);
}

async function follow() {
  for (;;) {
    const next = await (await fetch(`view?after=${view.version}`)).json();
    show(next);
    view = next;
    document.title = document.querySelector("h1")?.textContent ?? document.title;
    showChoice();
  }
}
follow().catch(() => setStatus("gone"));

byId("controls").oninput = ({ target }) => {
  if (target.type === "range") setValue(target.closest(".control"), target.dataset.stops.split("\n")[target.value]);
};
byId("controls").onchange = ({ target }) => {
  target.shown = null;
  if (target.id === "policy") setValues(choice.values, target.value || null);
  else if (target.type !== "range") setValue(target.closest(".control"), target.value.trim());
};
byId("product").onchange = ({ target }) => (choose({ product: target.value || null }), scrollTo(0, 0));
byId("reset").onclick = () => setValues({}, null);
byId("pin").onclick = () => post("pin");
byId("read").onclick = () => post("read");
byId("save").onclick = () => post("save");
document.querySelector("main").onclick = ({ target }) => {
  if (target.matches("rect[data-setting]")) chooseCell(target);
  else if (target.matches("#live-pinned .close")) post("unpin");
  else if (target.matches("#live-client .close")) choose({ client: null });
  else if (target.matches("[data-setting] td.name")) {
    const key = [...target.parentElement.querySelectorAll(".name")].at(-1).textContent;
    choose({ client: { key, setting: target.closest("[data-setting]").dataset.setting } });
    byId("live-client").scrollIntoView();
  }
};
