// The page of one person.
function mergeInto(kept, gone) {
  return correct(async () => {
    await post("merge", { person: kept, other: gone });
    return route("person", { person: (await get("names", { text: kept })).exact });
  });
}

function nameForm(person) {
  const [input, options] = nameField("Name", { value: person.name ?? "", placeholder: "Their name" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const name = input.value.trim();
    const { exact } = await get("names", { text: name }).catch(() => ({}));
    if (!exact || exact === person.id || /^p\d+$/i.test(name)) return correct(() => post("name", { person: person.id, name }));
    const body = element("p", {}, `${exact} already has that name. Is ${shown(person)} the same person?`);
    if (await ask(`Merge with ${name}?`, [body], "Merge")) await mergeInto(exact, person.id);
  };
  return [element("form", { className: "naming", onsubmit }, input, options, element("button", { className: "primary" }, "Save name")), input];
}

function neighbourRow(person, other) {
  const [kept, gone] = other.seconds > person.seconds ? [other, person] : [person, other];
  return div("row",
    playButton(other.clips[0], `Play ${shown(other)}`),
    div("grow lines", personLink(other), facts(`${talk(other)} · ${other.apart ? "marked as different" : `${likely(other.same)} likely`}`)),
    div("buttons",
      button("Merge", () => mergeInto(kept.id, gone.id)),
      !other.apart && button("Different", () => correct(() => post("apart", { person: person.id, other: other.id })))));
}

function sampleRow(person, clip) {
  const { recording, label, seconds, confidence, pinned } = clip;
  const speech = { recording, speaker: label };
  const confirmed = pinned && confidence === 1;
  const fit = confirmed ? "confirmed" : person.recordings < 2 && confidence === 1 ? "" : `${likely(confidence)} sure`;
  return div("row",
    playButton(person.forgotten ? null : clip, `Play ${recording ?? "the sample"}`),
    div("grow lines",
      recording === null ? "An enrolled sample" : recordingLink(recording, clip.start),
      facts([label, clock(seconds), fit].filter(Boolean).join(" · "))),
    recording !== null && !person.forgotten && div("buttons",
      !confirmed && button("Confirm", () => correct(() => post("assign", { ...speech, person: person.id }))),
      button("Move…", () => give(`Give ${label} of ${recording} to`, speech))));
}

async function personPage(fields) {
  const person = await get("person", { person: fields.person });
  const samples = await pagedList("samples", { person: person.id }, (clip) => sampleRow(person, clip), () => empty("In no recording"));
  const [form, input] = nameForm(person);
  const merge = async () => {
    const [other, options] = nameField("Person", { placeholder: "A name or an id", required: true });
    if (await ask(`Merge ${shown(person)} into`, [other, options], "Merge")) await mergeInto(other.value, person.id);
  };
  const forget = async () => {
    const body = element("p", {}, "This erases their name, their voice's embeddings and their corrections from the store. Their turns stay. It cannot be undone.");
    if (await ask(`Forget ${shown(person)}?`, [body], "Forget for good", "danger")) {
      await act(async () => {
        await post("forget", { person: person.id });
        notify(`Forgot ${person.id}.`);
      });
    }
  };
  const listen = playButton(person.clips[0], `Play ${shown(person)}`);
  const top = div("panel person", listen,
    div("grow lines", heading(nameTag(person)), facts(talk(person), person.forgotten && " · forgotten")),
    !person.forgotten && form,
    !person.forgotten && div("buttons", button("Merge…", merge), button("Forget…", forget, "risky")));
  const nearest = div("list", ...person.neighbours.map((other) => neighbourRow(person, other)), !person.neighbours.length && empty("None"));
  return {
    title: shown(person),
    keys: { n: () => input.select(), " ": () => listen.click() },
    nodes: [top, div("columns", section("Recordings", "the least typical first", samples), section("Nearest voices", "", nearest))],
  };
}
