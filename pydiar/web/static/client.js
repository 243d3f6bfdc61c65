// Talking to the server, and the parts that all pages use.
const token = new URLSearchParams(location.search).get("token");
const main = document.querySelector("main");

const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value != null));
const address = (path, fields = {}) => `${path}?${query({ ...fields, token })}`;
const route = (page, fields) => `#${page}?${query(fields)}`;

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The app does not answer. Is `pydiar review` still running?");
  });
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const text = isJson ? (await response.json()).error : await response.text();
  throw new Error(text.replace(/^(the|there|that|nothing|a) /, (word) => word[0].toUpperCase() + word.slice(1)));
}

const get = async (name, fields) => (await request(address(`/api/${name}`, fields))).json();
const post = async (name, fields) =>
  (await request(address(`/api/${name}`), { method: "POST", body: JSON.stringify(fields) })).json();

const div = (className, ...children) => element("div", { className }, ...children);
const key = (text) => element("kbd", {}, text);
const button = (label, onclick, className = "") => element("button", { type: "button", onclick, className }, ...[label].flat());
const heading = (...children) => element("h1", {}, ...children);
const section = (title, hint, ...children) =>
  element("section", {}, element("h2", {}, title, hint && element("small", {}, hint)), ...children);
const empty = (title, ...rest) => div("empty", element("b", {}, title), ...rest);
const shown = ({ id, name }) => name ?? id;
const personLink = (person) => nameTag(person, { href: route("person", { person: person.id }) });
const recordingLink = (recording, time, ...text) =>
  element("a", { href: route("recording", { recording, time }), title: recording }, element("bdi", {}, recording), ...text);
const talk = ({ seconds, recordings }) => `${clock(seconds)} in ${counted(recordings, "recording")}`;
// A model is never certain, so rounding must not say that it is.
const likely = (chance) => (chance > 0.99 ? ">99%" : chance < 0.01 ? "<1%" : percent(chance));

function labelled(node, label) {
  node.setAttribute("aria-label", label);
  return Object.assign(node, { title: label });
}

let noticeTimer;
function notify(text, { failed = false, action } = {}) {
  const notice = document.getElementById("notice");
  const close = () => notice.replaceChildren();
  notice.replaceChildren(div(failed ? "failed" : "", element("span", {}, text), action, labelled(button("×", close), "Close")));
  clearTimeout(noticeTimer);
  if (!failed) noticeTimer = setTimeout(close, 8000);
}
const complain = (error) => notify(error.message, { failed: true });

// Resolves to whether the user agreed.
function ask(title, body, verb, className = "primary") {
  const dialog = labelled(element("dialog"), title);
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = className === "danger";
  dialog.title = "";
  dialog.append(element("form", { method: "dialog" },
    element("h2", {}, title), ...body, div("actions", cancel, element("button", { className, value: "yes" }, verb))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

// A text field that completes the names in the store, and its list of them.
let nameFields = 0;
function nameField(label, properties = {}) {
  const options = element("datalist", { id: `names${nameFields++}` });
  const input = labelled(element("input", { autocomplete: "off", maxLength: 200, ...properties }), label);
  input.setAttribute("list", options.id);
  input.onfocus = input.oninput = async () => {
    const text = input.value;
    const { items } = await get("names", { text }).catch(() => ({ items: [] }));
    if (text === input.value) options.replaceChildren(...items.map((value) => element("option", { value })));
  };
  return [input, options];
}

// A list that asks for more of itself when the user does.
async function pagedList(name, fields, render, none) {
  const box = div("list");
  const extend = async (offset) => {
    const page = await get(name, { ...fields, offset });
    const rows = page.items.map((item, index) => render(item, offset + index));
    const more = button("Show more", () => {
      more.disabled = true;
      extend(offset + rows.length).then(([first]) => {
        more.remove();
        first?.querySelector("a, button")?.focus();
      }, (error) => {
        more.disabled = false;
        complain(error);
      });
    }, "more");
    box.append(...rows, ...(page.more ? [more] : []));
    if (!offset && !rows.length) box.append(none(page));
    return rows;
  };
  await extend(0);
  return box;
}

// Asks whom to give speech to. A name that the store lacks goes to a new person.
async function give(title, speech) {
  const [input, options] = nameField("Person", { placeholder: "A name or an id" });
  const hint = facts("For a new person, type a new name or leave it empty.");
  if (!(await ask(title, [input, options, hint], "Give"))) return;
  const text = input.value.trim();
  await correct(async () => {
    const isKnown = !text || /^(p\d+|new)$/i.test(text) || (await get("names", { text })).exact;
    const { person } = await post("assign", { ...speech, person: (isKnown && text) || "new" });
    if (!isKnown) await post("name", { person, name: text });
  });
}
