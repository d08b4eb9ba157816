// Zoom and pan, by moving the picture's viewBox.

const camera = (() => {
  const MARGIN = 18, READABLE = 0.62, TALLEST = 2200, DRAG = 4;
  const picture = byId("picture"), pointers = new Map();
  let x = 0, y = 0, scale = 1, content = [1, 1], travelled = 0, untouched = true;
  const frame = () => picture.getBoundingClientRect();
  const apply = () => picture.setAttribute("viewBox", [x, y, frame().width / scale, frame().height / scale].join(" "));

  // Shows all of the tree, or with `root` as much around that point as stays readable.
  function fit(root) {
    const [width, height] = content.map((size) => size + 2 * MARGIN);
    scale = Math.min(1.15, frame().width / width, TALLEST / height);
    if (root) scale = Math.max(scale, READABLE);
    picture.style.maxHeight = "none";
    picture.style.height = `${Math.max(Math.min(height * scale, TALLEST), 240)}px`;
    [x, y] = [frame().width, frame().height].map((pixels, axis) => {
      const seen = pixels / scale, spare = content[axis] - seen;
      if (!root || spare + 2 * MARGIN <= 1) return spare / 2;
      return Math.min(Math.max(root[axis] - seen / 2, -MARGIN), spare + MARGIN);
    });
    untouched = true;
    apply();
  }

  function move(dx, dy) {
    x += dx;
    y += dy;
    untouched = false;
    apply();
  }

  // Keeps the point under (clientX, clientY) still: by default, the middle of what the window shows.
  function zoom(factor, clientX, clientY) {
    const { left, top, width, bottom } = frame();
    const across = (clientX ?? left + width / 2) - left;
    const downward = (clientY ?? (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2) - top;
    const before = scale;
    scale = Math.min(Math.max(scale * factor, Math.min(before, 0.02)), 6);
    move(across / before - across / scale, downward / before - downward / scale);
  }

  picture.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, event);
    travelled = 0;
  });
  addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
    travelled += Math.hypot(dx, dy);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    const apart = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
    if (other) zoom(apart(event) / apart(last), other.clientX, other.clientY);
    else if (travelled > DRAG) move(-dx / scale, -dy / scale);
  });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pointers.delete(event.pointerId));
  // A plain wheel keeps scrolling the page.
  picture.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(Math.min(Math.max(-event.deltaY, -25), 25) / 100), event.clientX, event.clientY);
  }, { passive: false });
  byId("zoom-in").onclick = () => zoom(1.3);
  byId("zoom-out").onclick = () => zoom(1 / 1.3);
  byId("fit").onclick = () => fit();
  addEventListener("beforeprint", () =>
    picture.setAttribute("viewBox", [-MARGIN, -MARGIN, ...content.map((size) => size + 2 * MARGIN)].join(" ")));
  addEventListener("afterprint", apply);

  return {
    fit,
    move,
    apply,
    holds: (width, height) => (content = [width, height]),
    dragged: () => travelled > DRAG,
    untouched: () => untouched,
    // Whether the tree could be fitted and still be read.
    roomy: () => Math.min(frame().width / (content[0] + 2 * MARGIN), TALLEST / (content[1] + 2 * MARGIN)) >= READABLE,
  };
})();
