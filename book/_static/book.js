// Give each cell a copy of its column's heading, which shows once the table is stacked.
function labelCells(table) {
  const rows = [...table.rows];
  rows.forEach((row, r) => [...row.cells].forEach((cell, c) => {
    const span = cell.rowSpan;
    cell.rowSpan = 1;
    for (const below of rows.slice(r + 1, r + span)) {
      below.insertBefore(cell.cloneNode(true), below.cells[c]);
    }
  }));
  const headings = [...(table.tHead?.rows ?? [])];
  for (const cell of table.querySelectorAll("tbody :is(th, td)")) {
    const label = document.createElement("span");
    label.className = "column";
    for (const row of headings) {
      label.append(...(row.cells[cell.cellIndex]?.cloneNode(true).childNodes ?? []));
    }
    cell.prepend(label);
  }
  table.classList.add("labelled");
}

// A table that is too wide is stacked: each row becomes a block of labelled values.
function fitTable(table, room) {
  table.classList.remove("stacked");
  if (table.scrollWidth <= room + 1) return;
  if (!table.classList.contains("labelled")) labelCells(table);
  table.classList.add("stacked");
}

// A formula that is too wide shrinks a little. Beyond that, the keyboard can scroll it.
function fitFormula(formula, room) {
  formula.style.zoom = "";
  const width = formula.getBoundingClientRect().width;
  if (width <= room) return;
  formula.style.zoom = Math.max(0.7, (room - 4) / width);
  if (0.7 * width > room) formula.closest("mjx-container").tabIndex = 0;
}

// Call `fit` now, and again whenever the room for an element changes.
function keepFitted(element, box, fit) {
  let room = 0;
  const refit = () => {
    if (box.clientWidth && box.clientWidth !== room) fit(element, (room = box.clientWidth));
  };
  refit();
  new ResizeObserver(() => requestAnimationFrame(refit)).observe(box);
}

// Formulas and stacked tables move what is below them, so go to the heading once more,
// unless the reader has come back to the page or has begun to move about it.
let hasMoved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
for (const act of ["wheel", "touchstart", "keydown", "mousedown"]) {
  addEventListener(act, () => (hasMoved = true), { once: true, passive: true });
}

window.laidOut = new Promise((loaded) => addEventListener("load", loaded)).then(async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  for (const table of document.querySelectorAll("article table")) {
    keepFitted(table, table.parentElement, fitTable);
  }
  for (const formula of document.querySelectorAll("div.math mjx-math")) {
    keepFitted(formula, formula.closest("div.math"), fitFormula);
  }
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!hasMoved) target?.scrollIntoView({ behavior: "instant" });
});

// On a phone the contents are a drawer, which a choice must close.
addEventListener("click", (event) => {
  const link = event.target.closest("dialog a[href]");
  link?.closest("dialog").close();
}, true);
