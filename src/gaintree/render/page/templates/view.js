// The tree on the page. Cards and labels come drawn; this places them as drawing/svg.py does, and folds them.

const view = (() => {
  const { sizes } = data.view, picture = byId("picture");
  const drawing = ([width, height, svg]) => ({ width, height, svg });
  const pieces = [], ofNode = new Map();
  for (const [above, node, card, label, stroke, shift, colour, below, levels, tabWidth] of data.view.pieces) {
    const parent = pieces[above], depth = parent ? parent.depth + 1 : 0;
    const piece = { parent, depth, node, stroke, shift, colour, below, levels, tabWidth, children: [] };
    [piece.card, piece.label] = [card, label].map(drawing);
    parent?.children.push(piece);
    pieces.push(piece);
    if (node >= 0) ofNode.set(node, piece);
  }
  const inner = Object.keys(data.routes.splits).map(Number);
  let down = data.view.down, marked = new Set(), shown = [];

  const extent = ({ width, height }) => (down ? [width, height] : [height, width]);
  const xy = (across, along) => (down ? [across, along] : [along, across]);
  const point = (across, along) => xy(across, along).map((value) => value.toFixed(1)).join(" ");
  const placed = (part, across, along, role) =>
    `<g class="gaintree-${role}" transform="translate(${point(across - extent(part)[0] / 2, along)})">${part.svg}</g>`;
  const isFolded = (piece) => piece.below > 0 && !piece.open;

  function tabOf({ below, tabWidth: width }) {
    const height = sizes.tabHeight;
    const svg = `<rect width="${width}" height="${height}" rx="8"/><text x="${width / 2}" y="12">+${grouped(below)}</text>`;
    return { width, height, svg };
  }

  function boxOf(piece) {
    const [breadth, length] = extent(piece.card), [labelBreadth, lead] = extent(piece.label);
    return {
      parent: piece.parent ? piece.parent.place : -1,
      breadth: Math.max(breadth, labelBreadth),
      lead: lead && lead + 2 * sizes.stub,
      length: length + (isFolded(piece) ? sizes.tabGap + extent(tabOf(piece))[1] : 0),
    };
  }

  const state = (piece) => (marked.has(piece) ? "on" : marked.size ? "off" : "");

  function nodeMarkup(piece, centre, anchor) {
    const { card, label, node } = piece;
    const ring = `<rect class="ring" width="${card.width}" height="${card.height}" rx="7"/>`;
    let svg = placed({ ...card, svg: card.svg + ring }, centre, anchor, "card");
    if (isFolded(piece)) svg += placed(tabOf(piece), centre, anchor + extent(card)[1] + sizes.tabGap, "tab");
    if (label.svg) svg += placed(label, centre, anchor - sizes.stub - extent(label)[1], "label");
    const folds = piece.children.length > 0;
    const button = ` role="button" tabindex="0" aria-expanded="${piece.open}" aria-description="${say("fold", { n: node + 1 })}"`;
    const number = node >= 0 ? ` data-node="${node + 1}"` : "";
    return `<g${number} class="${state(piece)}${folds ? " folds" : ""}"${folds ? button : ""}>${svg}</g>`;
  }

  function edgeMarkup(piece, { centres, tiers }) {
    const source = centres[piece.parent.place] + piece.shift, centre = centres[piece.place];
    const above = tiers[piece.depth - 1], { start, anchor } = tiers[piece.depth];
    const half = (start - above.end - sizes.stub) / 2, outwards = centre > source ? piece.shift : -piece.shift;
    const middle = start - half - Math.min(Math.max(1.3 * outwards, -0.7 * half), 0.7 * half);
    const way = `M${point(source, above.anchor + extent(piece.parent.card)[1])}L${point(source, above.end + sizes.stub)}`
      + `C${point(source, middle)} ${point(centre, middle)} ${point(centre, start)}`
      + `L${point(centre, anchor - sizes.stub - extent(piece.label)[1])}`
      + `M${point(centre, anchor - sizes.stub)}L${point(centre, anchor)}`;
    const width = marked.has(piece) ? Math.max(piece.stroke, 2.5) : piece.stroke;
    return `<path class="${state(piece)}" d="${way}" stroke="${piece.colour}" stroke-width="${width}"/>`;
  }

  function draw() {
    shown = [pieces[0]];
    for (const [place, piece] of shown.entries()) {
      piece.place = place;
      if (piece.open) for (const child of piece.children) shown.push(child);
    }
    const layout = layOut(shown.map(boxOf), sizes);
    const nodes = shown.map((piece) => {
      const centre = layout.centres[piece.place], { anchor } = layout.tiers[piece.depth];
      piece.at = xy(centre, anchor);
      return nodeMarkup(piece, centre, anchor);
    });
    const edges = shown.slice(1).sort((a, b) => marked.has(a) - marked.has(b)).map((piece) => edgeMarkup(piece, layout));
    picture.innerHTML = `<g fill="none">${edges.join("")}</g>${nodes.join("")}`;
    camera.holds(...xy(layout.breadth, layout.tiers.at(-1).end));
    byId("fewer").disabled = shown.at(-1).depth <= 1;
    byId("more").disabled = shown.every((piece) => piece.open || !piece.children.length);
    byId("unmark").hidden = !marked.size;
  }

  function redraw(focus = pieces[0]) {
    draw();
    camera.fit(focus.at);
  }

  function openTo(depth) {
    for (const piece of pieces) piece.open = piece.depth < depth && piece.children.length > 0;
    redraw();
  }

  const onPage = (piece) => picture.querySelector(`[data-node="${piece.node + 1}"]`);

  // A tree that still fits is fitted again. Otherwise the clicked card stays under the pointer.
  function toggle(event) {
    const piece = ofNode.get(event.target.closest(".folds")?.dataset.node - 1);
    if (!piece) return;
    const [x, y] = piece.at, top = onPage(piece).getBoundingClientRect().top;
    piece.open = !piece.open;
    draw();
    if (camera.untouched() && camera.roomy()) {
      camera.fit();
      if (!down) scrollBy(0, onPage(piece).getBoundingClientRect().top - top);
    } else camera.move(piece.at[0] - x, piece.at[1] - y);
    if (event.type === "keydown") onPage(piece).focus({ preventScroll: true });
  }

  // The node's piece, or that of the fold which hides it for good. Children are numbered in their parents' order.
  function nearest(node) {
    while (!ofNode.has(node)) {
      let low = 0, high = inner.length;
      while (high - low > 1) {
        const middle = (low + high) >> 1;
        if (data.routes.splits[inner[middle]][1] <= node) low = middle;
        else high = middle;
      }
      node = inner[low];
    }
    return ofNode.get(node);
  }

  // Marks the way to the given nodes. `takes(node, levels)` says whether an empty branch is on it.
  function mark(nodes, takes = () => false) {
    marked = new Set();
    for (const node of nodes) {
      for (let piece = nearest(node); piece && !marked.has(piece); piece = piece.parent) marked.add(piece);
      for (const child of ofNode.get(node)?.children ?? []) if (child.node < 0 && takes(node, child.levels)) marked.add(child);
    }
    let end = pieces[0];
    if (nodes.length <= data.view.mostEnds) {
      for (const piece of marked) {
        if (piece.parent) piece.parent.open = true;
        if (piece.depth > end.depth) end = piece;
      }
    }
    redraw(end);
    return end;
  }

  function reveal(piece) {
    onPage(piece.node < 0 ? piece.parent : piece).scrollIntoView({ block: "center" });
  }

  picture.addEventListener("click", (event) => camera.dragged() || toggle(event));
  picture.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    toggle(event);
  });
  byId("fewer").onclick = () => openTo(shown.at(-1).depth - 1);
  byId("more").onclick = () => {
    for (const piece of shown) piece.open = piece.children.length > 0;
    redraw();
  };
  byId("turn").onclick = () => {
    down = !down;
    redraw();
  };
  byId("unmark").onclick = () => mark([]);
  addEventListener("resize", () => (camera.untouched() ? camera.fit(pieces[0].at) : camera.apply()));
  openTo(data.view.depth);
  return { mark, reveal };
})();
