const byId = (id) => document.getElementById(id);

// A large tree's data comes compressed, as one string.
function unpack(packed) {
  const letters = atob(packed), bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const stored = JSON.parse(byId("data").textContent);
const data = typeof stored === "string" ? await unpack(stored) : stored;
document.documentElement.classList.add("live");

const say = (key, values) => data.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const grouped = (count) => count.toLocaleString("en-US");

// Users' words reach the page through `children`, which makes text nodes of strings.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
