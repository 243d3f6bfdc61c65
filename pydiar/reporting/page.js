const people = new Map(data.people.map((person) => [person.id, { ...person, columns: new Set() }]));
data.recordings.forEach(({ lanes }, column) => lanes.forEach(([id]) => people.get(id).columns.add(column)));
const search = document.getElementById("search");
const player = document.body.appendChild(new Audio());

function look(text) {
  search.value = text;
  draw();
}

const who = (id) => nameTag(people.get(id), { onclick: () => look(id) });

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
    facts(`${clock(person.seconds)} in ${counted(person.recordings, "recording")}, ${sure}`),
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
  list("review", data.doubts.filter(({ sides }) => sides.some(concerned)), reviewCard, 4);
  list("people", shown, personCard, 24);
  list("appearances", shown, appearanceRow, 24);
  list("recordings", data.recordings.filter((one) => titled.has(one) || one.lanes.some(([id]) => named.has(id))), recordingCard, 24);
}

document.getElementById("summary").textContent = data.summary;
search.oninput = draw;
draw();
