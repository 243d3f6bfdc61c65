"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// Children that are strings become text nodes, so nothing in a name is ever markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child));
  return node;
}

const percent = (probability) => `${Math.round(100 * probability)}%`;
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const facts = (...text) => element("span", { className: "facts" }, ...text);

// As in 4:05, 1:04:05 and, with a decimal, 4:05.2.
function clock(seconds, decimals = 0) {
  const time = Number(seconds.toFixed(decimals));
  const [hour, minute] = [Math.floor(time / 3600), Math.floor(time / 60) % 60];
  const second = (time % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hour ? `${hour}:${String(minute).padStart(2, "0")}:${second}` : `${minute}:${second}`;
}

function dot(colour) {
  const node = element("span", { className: "dot" });
  node.style.background = colour;
  return node;
}

// `link` holds the properties of the link, and without it the name is plain text.
function nameTag({ id, name, colour }, link) {
  const text = element(link ? "a" : "span", { title: name ?? id, ...link }, element("bdi", {}, name ?? id));
  return element("span", { className: "who" }, dot(colour), text, name && element("small", {}, id));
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
