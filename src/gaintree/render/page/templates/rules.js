// Makes the table of rules sort by any column, and link to the tree.

(() => {
  const SHOWN = 8; // as in the style sheet
  const table = document.querySelector("#rules table"), body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];

  for (const row of body.rows) {
    const [number] = row.cells, n = Number(number.textContent);
    const onclick = () => view.reveal(view.mark([n - 1], (_, levels) => levels.includes(Number(row.dataset.empty))));
    number.replaceChildren(element("button", { onclick, title: say("showNode", { n }) }, `#${n}`));
  }

  headers.forEach((header, column) => {
    const numeric = column === 0 || column > 2 || (column === 2 && !data.classes.length);
    const text = (row) => row.cells[column].textContent;
    const figure = (row) => Number(text(row).replaceAll(",", "").match(/-?[\d.]+(e[-+]?\d+)?/)?.[0] ?? -Number.MAX_VALUE);
    const compare = numeric ? (a, b) => figure(a) - figure(b) : (a, b) => text(a).localeCompare(text(b));
    const onclick = () => {
      const falling = header.hasAttribute("aria-sort") ? header.getAttribute("aria-sort") === "ascending" : column > 2;
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", falling ? "descending" : "ascending");
      body.append(...[...body.rows].sort((a, b) => (falling ? compare(b, a) : compare(a, b))));
    };
    header.replaceChildren(element("button", { onclick }, header.textContent));
  });

  if (body.rows.length > SHOWN + 2) {
    const all = element("button", { className: "all" }, say("moreRules", { n: body.rows.length - SHOWN }));
    all.onclick = () => {
      table.classList.remove("short");
      all.remove();
    };
    table.classList.add("short");
    table.parentNode.after(all);
  }
})();
