// The page of one recording.
const TICKS = [0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 18000, 36000, 86400];
const TICK_PIXELS = 76;
const CLOSEST_SECONDS = 2;
const DRAG_PIXELS = 4;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
// It outlasts the redrawing that follows a correction. A lane of -1 is the axis, and stands for everyone.
let view = null;

// Turns less than a pixel apart are drawn as one, which bounds the drawing.
function visibleBars(turns, pixel) {
  const bars = [];
  for (const [start, end] of turns) {
    if (end < view.from || start > view.from + view.span) continue;
    const [low, high] = [Math.max(start - view.from, 0), Math.min(end - view.from, view.span)];
    if (bars.length && low < bars.at(-2) + bars.at(-1) + pixel / 2) bars[bars.length - 1] = Math.max(high - bars.at(-2), pixel);
    else bars.push(low, Math.max(high - low, pixel));
  }
  return bars;
}

function wordsPanel(cues, lanes, playFrom) {
  const people = new Map(lanes.map((lane) => [shown(lane), lane]));
  const rows = cues.map(([start, , text, speaker], index) => div("cue",
    Object.assign(button(clock(start), () => playFrom(start), "quiet"), { tabIndex: -1 }),
    element("span", {}, speaker !== cues[index - 1]?.[3] && people.has(speaker) && nameTag(people.get(speaker))),
    element("span", { dir: "auto" }, text)));
  const box = labelled(element("div", { className: "panel words", tabIndex: 0 }), "Words");
  box.title = "";
  rows.forEach((row) => box.append(row));
  let marked;
  const follow = (time) => {
    const row = rows[cues.findLastIndex(([start]) => start <= time + 0.01)];
    if (row === marked) return;
    marked?.classList.remove("now");
    (marked = row)?.classList.add("now");
    if (row) box.scrollTop = row.offsetTop - box.clientHeight / 3;
  };
  return { node: section("Words", "", box), follow };
}

async function recordingPage(fields, { again }) {
  const { name, number, seconds, lanes, words } = await get("recording", { recording: fields.recording });
  const cues = words ? (await get("transcript", { recording: name })).items : [];
  const length = Math.max(seconds, CLOSEST_SECONDS);
  if (!again || view?.name !== name) view = { name, from: 0, span: length, cursor: clamp(Number(fields.time) || 0, 0, length), lane: -1 };
  Object.assign(view, { selection: null, lane: Math.min(view.lane, lanes.length - 1) });

  const [axis, cursor, selected] = ["axis", "cursor", "selected"].map((className) => div(className));
  const tracks = lanes.map(() => div("track"));
  const labels = lanes.map((lane) => div("label", personLink(lane), facts(clock(lane.seconds))));
  const area = element("div", { className: "area", tabIndex: 0, role: "application", ariaLabel: "Timeline" }, axis, ...tracks, selected, cursor);
  const scroll = labelled(element("input", { type: "range", step: "any", className: "scroll", tabIndex: -1 }), "Scroll");
  const [now, chosen] = [div("time"), element("span", { className: "facts grow", ariaLive: "polite" })];
  const problem = element("p", { className: "problem", hidden: true });
  const share = (time) => `${(100 * (time - view.from)) / view.span}%`;

  function drawMarks() {
    const { selection, lane } = view;
    cursor.style.left = share(view.cursor);
    now.textContent = `${clock(view.cursor, 1)} / ${clock(seconds)}`;
    labels.forEach((label, index) => label.classList.toggle("current", index === lane));
    selected.hidden = giving.disabled = !selection;
    const text = selection ? `${clock(selection[0], 1)}–${clock(selection[1], 1)}, ${lane < 0 ? "everyone" : shown(lanes[lane])}` : "";
    if (chosen.textContent !== text) chosen.textContent = text;
    transcript?.follow(view.cursor);
    if (!selection) return;
    const rows = lane < 0 ? area : tracks[lane];
    Object.assign(selected.style, {
      left: share(selection[0]), width: share(view.from + selection[1] - selection[0]),
      top: `${lane < 0 ? 0 : rows.offsetTop}px`, height: `${rows.offsetHeight}px`,
    });
  }

  function show(from, span = view.span) {
    Object.assign(view, { span, from: clamp(from, 0, length - span) });
    const pixel = span / (area.clientWidth || 1);
    const step = TICKS.find((tick) => tick >= TICK_PIXELS * pixel) ?? length;
    axis.replaceChildren();
    for (let count = Math.ceil(view.from / step); count * step < view.from + span - 40 * pixel; count++) {
      axis.appendChild(element("span", {}, clock(count * step, step < 1 ? 1 : 0))).style.left = share(count * step);
    }
    lanes.forEach(({ turns, colour }, index) => tracks[index].replaceChildren(strip(visibleBars(turns, pixel), span, colour)));
    Object.assign(scroll, { max: length - span, value: view.from, disabled: span === length });
    scroll.style.setProperty("--thumb", `${(100 * span) / length}%`);
    drawMarks();
  }

  function zoom(factor, around = clamp(view.cursor, view.from, view.from + view.span)) {
    const span = clamp(view.span * factor, CLOSEST_SECONDS, length);
    show(around - ((around - view.from) * span) / view.span, span);
  }

  const inView = (time) => view.from <= time && time <= view.from + view.span;
  function moveTo(time, follow = true) {
    view.cursor = clamp(time, 0, length);
    if (follow && !inView(view.cursor)) show(view.cursor - view.span / 10);
    else drawMarks();
  }

  const explain = (error) => Object.assign(problem, { hidden: false, textContent: error.message });
  function playFrom(start, end = Infinity) {
    moveTo(start);
    const source = address("/audio", { recording: number, start: view.cursor });
    // The view follows the cursor, unless the user has scrolled away from it.
    play(playPause, source, (time) => (moveTo(Math.min(start + time, end), inView(view.cursor)), start + time < end))
      .catch((error) => get("audio", { recording: number }).then(() => explain(error), explain));
  }
  const toggle = () => (playing ? stop() : playFrom(...(view.selection ?? [view.cursor < seconds - 0.1 ? view.cursor : 0])));

  function select(anchor, time) {
    view.anchor = anchor;
    view.selection = anchor === time ? null : [Math.min(anchor, time), Math.max(anchor, time)];
    moveTo(time);
  }

  function step(direction, { shiftKey }) {
    const [time, wasPlaying] = [clamp(view.cursor + (direction * view.span) / 50, 0, length), playing];
    stop();
    select(shiftKey ? (view.selection ? view.anchor : view.cursor) : time, time);
    if (wasPlaying && !shiftKey) playFrom(time);
  }

  function selectTurn(direction) {
    const from = view.selection?.[0] ?? view.cursor - direction * 1e-6;
    const turns = lanes.flatMap(({ turns }, lane) => turns.map(([start, end]) => ({ start, end, lane })));
    const order = ({ start, lane }) => direction * (start - from || (view.selection ? lane - view.lane : 0));
    const [turn] = turns.filter((one) => order(one) > 0).sort((a, b) => direction * (a.start - b.start || a.lane - b.lane));
    if (!turn) return;
    view.lane = turn.lane;
    select(turn.end, turn.start);
    playFrom(turn.start, turn.end);
  }

  function changeLane(direction) {
    view.lane = clamp(view.lane + direction, -1, lanes.length - 1);
    drawMarks();
  }

  function giveSelection() {
    if (!view.selection) return;
    stop();
    give(`Give ${chosen.textContent.replace(/, (.*)/s, " ($1)")} to`,
      { recording: name, start: view.selection[0], end: view.selection[1], speaker: lanes[view.lane]?.id });
  }

  const timeAt = ({ clientX }) => view.from + view.span * clamp((clientX - area.getBoundingClientRect().left) / area.clientWidth, 0, 1);
  area.onpointerdown = (down) => {
    if (down.button) return;
    const anchor = timeAt(down);
    let dragged = false;
    view.lane = tracks.findIndex((track) => track.contains(down.target));
    area.setPointerCapture(down.pointerId);
    area.onpointermove = (move) => {
      if (!(dragged ||= Math.abs(move.clientX - down.clientX) > DRAG_PIXELS)) return;
      stop();
      select(anchor, timeAt(move));
    };
    area.onpointerup = area.onpointercancel = ({ type }) => {
      area.onpointermove = area.onpointerup = area.onpointercancel = null;
      if (dragged || type === "pointercancel") return;
      view.selection = null;
      playFrom(anchor);
    };
  };
  area.onwheel = (event) => {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) zoom(2 ** clamp(event.deltaY / 100, -1, 1), timeAt(event));
    else if (Math.abs(sideways) >= Math.abs(event.deltaY)) show(view.from + (sideways * view.span) / area.clientWidth);
    else return;
    event.preventDefault();
  };
  scroll.oninput = () => show(scroll.valueAsNumber);

  const playPause = labelled(button(element("span", { className: "icon" }), toggle, "play"), "Play or stop");
  const giving = button(["Give to…", key("G")], giveSelection, "primary");
  const transcript = cues.length ? wordsPanel(cues, lanes, playFrom) : null;
  const tip = (text, ...keys) => element("span", {}, ...keys.map(key), text);
  return {
    title: name,
    opened() {
      area.focus({ preventScroll: true });
      show(view.from);
      get("audio", { recording: number }).catch(explain);
    },
    resized: () => show(view.from),
    update() {},
    keys: {
      " ": toggle, g: giveSelection, "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => show(0, length),
      arrowleft: (event) => step(-1, event), arrowright: (event) => step(1, event),
      arrowup: () => document.activeElement === area && changeLane(-1),
      arrowdown: () => document.activeElement === area && changeLane(1),
      n: () => selectTurn(1), p: () => selectTurn(-1), escape: () => select(view.cursor, view.cursor),
    },
    nodes: [
      div("top", heading(element("bdi", {}, name)), facts(`${clock(seconds)}, ${counted(lanes.length, "person", "people")}`)),
      problem,
      div("panel",
        div("toolbar", playPause, now, chosen, giving, div("buttons",
          labelled(button("−", () => zoom(2)), "Zoom out"), labelled(button("+", () => zoom(0.5)), "Zoom in"), button("Fit", () => show(0, length)))),
        div("timeline", div("labels", ...labels), area, scroll),
        div("tips facts", tip("Click to play, drag to select"), tip("move", "←", "→"), tip("select", "Shift"), tip("lane", "↑", "↓"),
          tip("previous and next turn", "P", "N"), tip("zoom", "+", "−"), tip("play", "Space"))),
      transcript?.node,
    ],
  };
}
