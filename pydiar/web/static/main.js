// Which page is shown, what the keys do, and what follows a change.
const PAGES = {
  questions: queuePage, people: peoplePage, person: personPage, recordings: recordingsPage,
  recording: recordingPage, search: searchPage, history: historyPage,
};
const TABS = { person: "people", recording: "recordings" };
const POLL_MS = 3000;
// A page has a title and nodes, and may have keys, opened(), resized() and, for new recordings, update().
let current = null;
let state = null;
let isBusy = false;
let draws = 0;

async function draw(how = { again: true }) {
  const [, name, fields] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const known = Object.hasOwn(PAGES, name) ? name : "questions";
  const turn = ++draws;
  current = null;
  stop();
  const page = await PAGES[known](Object.fromEntries(new URLSearchParams(fields)), how).catch((error) => ({
    title: "Not available",
    nodes: [div("panel", empty(error.message, button("Try again", () => draw())))],
  }));
  if (turn !== draws) return;
  current = page;
  document.title = `${page.title} · ${data.store}`;
  if (!how.again) search.value = page.searched ?? "";
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${TABS[known] ?? known}` ? "page" : null;
  main.replaceChildren(...page.nodes.filter(Boolean));
  main.focus({ preventScroll: true });
  if (!how.again) scrollTo(0, 0);
  page.opened?.();
}

function showState(fresh) {
  state = fresh;
  document.getElementById("summary").textContent = `${counted(state.recordings, "recording")}, ${counted(state.people, "person", "people")}`;
  Object.assign(document.getElementById("undo"), { disabled: !state.latest, title: state.latest?.text ?? "" });
}

// One change at a time, so that a key that is pressed twice does not answer a question unseen.
// `work` may resolve to the page to go to.
async function act(work, how) {
  if (isBusy) return;
  main.ariaBusy = isBusy = true;
  try {
    const next = await work();
    if (typeof next === "string" && next.startsWith("#")) history.replaceState(null, "", next);
    await Promise.all([get("state").then(showState), draw({ again: true, ...how })]);
  } catch (error) {
    complain(error);
  } finally {
    main.ariaBusy = isBusy = false;
  }
}

// Says what a correction changed, and offers to take it back.
function correct(work, how) {
  return act(async () => {
    const before = state?.latest?.number;
    const next = await work();
    const { latest } = await get("state");
    if (latest?.number === before) notify("Nothing changed.");
    else notify(latest.text, { action: button("Undo", () => undo(latest)) });
    return next;
  }, how);
}

function undo(correction = state?.latest) {
  if (correction) act(async () => notify(`Undone: ${await post("undo", { number: correction.number })}`));
}

// Other commands may change the store meanwhile. Nothing is redrawn under a user who types or listens.
async function poll() {
  const isIdle = () => !isBusy && !playing && !document.querySelector("dialog, main input:focus");
  try {
    const seen = draws;
    const fresh = !document.hidden && isIdle() && (await get("state"));
    if (fresh && isIdle() && seen === draws && JSON.stringify(fresh) !== JSON.stringify(state)) {
      const corrected = state && fresh.latest?.number !== state.latest?.number;
      const isFirst = !state;
      showState(fresh);
      if (corrected || !(isFirst || current?.update)) await draw();
      else if (!isFirst) await current.update();
    }
  } catch {
    // The next thing that the user does will say what is wrong.
  }
  setTimeout(poll, POLL_MS);
}

const search = document.querySelector("#search input");
document.onkeydown = (event) => {
  const name = event.key?.toLowerCase();
  const { target } = event;
  if (name === "escape" && target.matches("header input, main input")) return main.focus();
  if (target.closest("dialog, input") || event.altKey) return;
  if (name === " " && target.closest("button")) return;
  const everywhere = { u: () => undo(), "/": () => search.select() };
  const withControl = event.ctrlKey || event.metaKey;
  const action = withControl ? name === "z" && !event.shiftKey && everywhere.u : current?.keys?.[name] ?? everywhere[name];
  if (!action || (event.repeat && !name.startsWith("arrow"))) return;
  if (action(event) !== false) event.preventDefault();
};
document.getElementById("search").onsubmit = (event) => {
  event.preventDefault();
  if (search.value.trim()) location.hash = route("search", { text: search.value.trim() });
};
document.getElementById("undo").onclick = () => undo();
document.getElementById("store").textContent = data.store;
onhashchange = () => draw({});
onresize = () => current?.resized?.();
draw({});
poll();
