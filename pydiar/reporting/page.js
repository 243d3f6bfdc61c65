"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const people = new Map(data.people.map((person) => [person.id, { ...person, columns: new Set() }]));
data.recordings.forEach(({ lanes }, column) => lanes.forEach(([id]) => people.get(id).columns.add(column)));
const search = document.getElementById("search");
const player = document.body.appendChild(new Audio());

// Children that are strings become text nodes, so nothing in a name is ever markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const percent = (probability) => `${Math.round(100 * probability)}%`;
const counted = (count, what) => `${count.toLocaleString("en")} ${what}${count === 1 ? "" : "s"}`;
const facts = (text) => element("span", { className: "facts" }, text);

function look(text) {
  search.value = text;
  draw();
}

function who(id) {
  const { name, colour } = people.get(id);
  const dot = element("span", { className: "dot" });
  dot.style.background = colour;
  const link = element("a", { title: name ?? id, onclick: () => look(id) }, element("bdi", {}, name ?? id));
  return element("span", {}, dot, link, name ? element("small", {}, id) : "");
}

function command(text) {
  return element("code", { title: "Click to copy", onclick: () => navigator.clipboard?.writeText(text) }, text);
}

const stopped = () => document.querySelector(".playing")?.classList.remove("playing");
player.onended = stopped;

function clipButtons(clusters) {
  const buttons = clusters.filter((cluster) => cluster in data.clips).map((cluster) => {
    const [place, audio] = data.clips[cluster];
    const button = element("button", { className: "clip" }, `▶ ${place}`);
    button.onclick = () => {
      const again = button.classList.contains("playing");
      stopped();
      player.pause();
      if (again) return;
      button.classList.add("playing");
      player.src = `data:audio/mpeg;base64,${audio}`;
      player.play().catch(() => button.classList.remove("playing"));
    };
    return button;
  });
  return element("div", { className: "clips" }, ...buttons);
}

// `bars` holds a start and a length for each bar.
function strip(bars, width, colour) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `0 0 ${width} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", bars.map((value, index) => (index % 2 ? `h${value}` : `M${value} .5`)).join(""));
  path.setAttribute("stroke", colour);
  svg.append(path);
  return svg;
}

function reviewCard({ same, sides, answers }) {
  const [one, other] = sides.map((side) => (side.person ? who(side.person) : element("bdi", {}, side.cluster)));
  return element("article", {},
    element("h3", {}, "Is ", one, " the same as ", other, "?", element("small", {}, `${percent(same)} likely`)),
    clipButtons(sides.flatMap((side) => side.clips)),
    element("div", { className: "answers" }, ...answers.flatMap(([when, text]) => [facts(when), command(text)])));
}

function personCard(person) {
  const sure = person.forgotten ? "forgotten" : `${percent(person.confidence)} sure`;
  return element("article", {},
    element("h3", {}, who(person.id)),
    facts(`${person.talk} in ${counted(person.recordings, "recording")}, ${sure}`),
    clipButtons(person.clips),
    person.name || person.forgotten ? "" : command(person.command));
}

function appearanceRow({ id, columns, colour }) {
  const count = data.recordings.length;
  const svg = strip([...columns].flatMap((column) => [column, count > 200 ? 1 : 0.92]), count, colour);
  const row = element("div", {}, svg);
  const under = ({ clientX }) => {
    const { left, width } = svg.getBoundingClientRect();
    return data.recordings[Math.floor((count * (clientX - left)) / width)]?.id ?? "";
  };
  row.style.display = "flex";
  row.onmousemove = (event) => (row.title = under(event));
  row.onclick = (event) => look(under(event));
  return [who(id), row, facts(counted(columns.size, "recording"))];
}

function recordingCard({ id, length, lanes }) {
  const cells = lanes.flatMap(([person, cluster, talk, bars]) => [
    who(person), strip(bars, data.steps, people.get(person).colour), facts(`${cluster}, ${talk}`)]);
  return element("article", {},
    element("h3", {}, element("bdi", {}, id), element("small", {}, length)),
    element("div", { className: "lanes" }, ...cells));
}

// Only so many items are drawn at a time, which keeps the page quick at any size.
function list(section, items, render, first) {
  const box = document.querySelector(`#${section} > div`);
  box.replaceChildren(...(items.length ? [] : [element("p", { className: "none" }, "None.")]));
  const extend = (from, count) => {
    box.append(...items.slice(from, from + count).flatMap(render));
    if (from + count >= items.length) return;
    const more = element("button", { className: "more" }, `Show more (${items.length - from - count} left)`);
    more.onclick = () => {
      more.remove();
      extend(from + count, 100);
    };
    box.append(more);
  };
  extend(0, first);
}

// A person's id shows them alone. Other text shows the people and recordings that it names.
function draw() {
  const folded = (text) => text.normalize().toLowerCase();
  const text = folded(search.value.trim());
  const exact = people.get(text.toUpperCase());
  const matches = (name) => !exact && folded(name).includes(text);
  const named = new Set([...people.values()].filter((p) => p === exact || matches(p.name ?? "")).map((p) => p.id));
  const titled = new Set(data.recordings.filter(({ id }) => matches(id)));
  const present = new Set([...named, ...[...titled].flatMap(({ lanes }) => lanes.map(([id]) => id))]);
  const shown = [...people.values()].filter(({ id }) => present.has(id));
  const concerned = (side) => (side.person ? named.has(side.person) : matches(side.cluster));
  list("review", data.review.filter(({ sides }) => sides.some(concerned)), reviewCard, 4);
  list("people", shown, personCard, 24);
  list("appearances", shown, appearanceRow, 24);
  list("recordings", data.recordings.filter((one) => titled.has(one) || one.lanes.some(([id]) => named.has(id))), recordingCard, 24);
}

document.getElementById("summary").textContent = data.summary;
search.oninput = draw;
draw();
