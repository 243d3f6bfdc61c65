// The pages that are lists: people, recordings, search hits and the history.
const MOST_IN_CAST = 4;

async function filteredPage(title, name, fields, render) {
  const load = (text) => pagedList(name, { text }, render, () => empty(text ? "Nothing matches" : "None yet"));
  let list = await load(fields.text ?? "");
  const filter = labelled(element("input", { type: "search", placeholder: "Filter", value: fields.text ?? "" }), `Filter ${name}`);
  const update = async () => {
    const text = filter.value;
    const fresh = await load(text);
    if (text !== filter.value || !list.isConnected) return;
    history.replaceState(null, "", route(name, { text }));
    list.replaceWith((list = fresh));
  };
  filter.oninput = () => update().catch(complain);
  return { title, nodes: [div("top", heading(title), div("grow"), filter), list] };
}

function meter(parts, whole) {
  return div("meter", ...parts.map(({ seconds, colour }) => {
    const part = element("i");
    Object.assign(part.style, { width: `${(100 * seconds) / (whole || 1)}%`, background: colour });
    return part;
  }));
}

function peoplePage(fields) {
  let most;
  return filteredPage("People", "people", fields, (person, place) => {
    if (!place) most = person.seconds;
    return div("row", div("grow", personLink(person), person.forgotten && element("small", {}, "forgotten")),
      meter([person], most), div("facts figures", talk(person)));
  });
}

function recordingsPage(fields) {
  return filteredPage("Recordings", "recordings", fields, ({ name, seconds, people }) => div("row",
    div("grow lines", recordingLink(name), div("cast facts",
      ...people.slice(0, MOST_IN_CAST).map((person) => nameTag(person)),
      people.length > MOST_IN_CAST && `and ${people.length - MOST_IN_CAST} more`)),
    meter(people, people.reduce((sum, person) => sum + person.seconds, 0)), div("facts figures short", clock(seconds))));
}

async function searchPage({ text = "", person = "" }) {
  const [speaker, options] = nameField("Said by", { placeholder: "Said by anyone", value: person });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = route("search", { text, person: speaker.value.trim() });
  };
  const hitRow = (hit) => div("row", playButton(hit, "Play"), div("grow lines",
    element("span", { dir: "auto", className: "passage" }, hit.text),
    div("cast facts", hit.person && personLink(hit.person), recordingLink(hit.recording, hit.start, `, ${clock(hit.start)}`))));
  const none = (page) => (page.any_words ? empty("Nothing found")
    : empty("This store has no words yet", element("p", {}, element("code", {}, "pydiar transcribe"), " adds them.")));
  const hits = await pagedList("search", { text, person }, hitRow, none).catch((error) => div("list", empty(error.message)));
  return { title: "Search", searched: text, nodes: [div("top", heading("Search"), div("grow"), element("form", { onsubmit }, speaker, options)), hits] };
}

async function historyPage() {
  const row = ({ number, text, time }, place) => div("row", element("span", { className: "grow passage" }, text),
    !place && button("Undo", () => undo({ number })), facts(new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })));
  const list = await pagedList("history", {}, row, () => empty("No corrections yet"));
  return { title: "History", nodes: [div("top", heading("History"), facts("Corrections are undone from the top")), list] };
}
