// The page of questions.
const sideName = ({ person, cluster }) => (person ? shown(person) : `${cluster.label} of ${cluster.recording}`);
const questionText = ({ sides: [one, other] }) =>
  ["Is ", element("bdi", {}, sideName(one)), " the same person as ", element("bdi", {}, sideName(other)), "?"];

function sideCard({ person, cluster, clips }, shortcut) {
  const wave = div("wave");
  const place = div("facts place");
  let chosen = 0;
  const control = button([element("span", { className: "icon" }), wave], () => toggleClip(control, clips[chosen]), "voice");
  const pickers = clips.map((_, index) => labelled(button(String(index + 1), () => playSample(index), "pick"), `Sample ${index + 1}`));
  const choose = (index) => {
    const clip = clips[(chosen = index)];
    pickers.forEach((picker, at) => picker.setAttribute("aria-pressed", at === index));
    place.replaceChildren(clip.recording === null ? "An enrolled sample" : recordingLink(clip.recording, clip.start, `, ${clock(clip.start)}`));
    loadClip(clip).then(({ samples }) => waveform(samples), (error) => [facts(error.message)])
      .then((children) => chosen === index && wave.replaceChildren(...children));
  };
  // The card itself says why a clip does not play.
  const playSample = (index = chosen) => {
    if (!clips.length) return true;
    choose(index);
    return playClip(control, clips[index]).catch(() => true);
  };
  control.disabled = !clips.length;
  if (person) control.style.setProperty("--voice", person.colour);
  if (clips.length) choose(0);
  const node = div("side",
    div("title", person ? personLink(person) : element("bdi", {}, sideName({ cluster })), key(shortcut)),
    facts(person ? talk(person) : `${clock(cluster.seconds)} in this recording`),
    labelled(control, `Play ${sideName({ person, cluster })}`),
    div("under", place, clips.length > 1 && div("pickers", facts("Sample"), ...pickers)));
  return { node, playSample, next: () => playSample(playing?.node === control ? (chosen + 1) % clips.length : chosen) };
}

async function queuePage(_, { afterAnswer }) {
  let queue = await get("questions");
  const [question] = queue.items;
  const status = facts();
  const upcoming = div("list");
  const unskip = () => act(() => post("unskip", {}));

  const showRest = () => {
    const rest = queue.items.filter((one) => String(one.key) !== String(question?.key));
    const waiting = queue.waiting ? `, ${counted(queue.waiting, "person", "people")} still to compare` : "";
    status.textContent = counted(queue.count, "question") + waiting;
    upcoming.replaceChildren(...rest.slice(0, 5).map((one) =>
      div("row", element("span", { className: "grow" }, ...questionText(one)), facts(`${likely(one.same)} likely`), facts(clock(one.seconds)))));
    upcoming.parentNode?.toggleAttribute("hidden", !rest.length);
    rest[0]?.sides.forEach(({ clips }) => clips?.[0] && loadClip(clips[0]).catch(() => {}));
  };
  // The question on the screen stays, since the user may be about to answer it.
  const update = async (fields) => {
    queue = await get("questions", fields);
    if (page !== current) return;
    if (!question && (queue.items.length || !queue.waiting)) return draw();
    showRest();
  };
  const opened = async () => {
    showRest();
    if (question && afterAnswer) both();
    while (queue.waiting && page === current) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      if (!isBusy && !document.hidden) await update({ more: 1 }).catch(() => {});
    }
  };
  const top = div("top", heading("Questions"), status,
    queue.skipped > 0 && button(`Ask ${queue.skipped} skipped again`, unskip, "quiet"));
  const page = { title: "Questions", opened, update, nodes: [top] };
  if (!question) {
    page.nodes.push(div("panel", queue.waiting
      ? empty("Comparing voices…")
      : empty("No questions left", element("p", {}, "Next, ", element("a", { href: "#people" }, "give people their names"), "."))));
    return page;
  }

  const sides = question.sides.map((side, index) => sideCard(side, String(index + 1)));
  const both = async () => (await sides[0].playSample()) && page === current && sides[1].playSample();
  const { person, other, cluster } = question;
  const outdated = async (error) => {
    await draw();
    throw error;
  };
  const answer = (same) => correct(() => post("answer", { person, other, cluster, same }).catch(outdated), { afterAnswer: true });
  const skip = () => act(() => post("skip", { person, other, cluster }), { afterAnswer: true });
  page.keys = {
    s: () => answer(true), d: () => answer(false), k: skip,
    " ": () => (playing ? stop() : both()), 1: sides[0].next, 2: sides[1].next,
  };
  page.nodes.push(
    div("panel question",
      element("h2", {}, ...questionText(question)),
      facts(`${cluster ? "Linked" : "Not linked"} now. The voices are ${likely(question.same)} likely to be one, and ${clock(question.seconds)} of talk depends on it.`),
      div("sides", ...sides.map(({ node }) => node)),
      div("actions",
        button(["Play both", key("Space")], page.keys[" "], "both"),
        button(["Same", key("S")], page.keys.s, "same"),
        button(["Different", key("D")], page.keys.d, "different"),
        button(["Skip", key("K")], skip))),
    section("Up next", "by the talk time that an answer is likely to fix", upcoming));
  return page;
}
