const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
document.documentElement.classList.add("live");

const say = (key, values) => data.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const grouped = (count) => count.toLocaleString("en-US");

// Users' words reach the page through `children`, which makes text nodes of strings.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
