// Each heading becomes a button that sorts its table: numbers by their unrounded values, blanks last.
function sortBy(heading) {
  const table = heading.closest("table"), body = table.tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const numeric = heading.classList.contains("number");
  const collator = new Intl.Collator("en", { numeric: true });
  const rows = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? Number(cell.dataset.value) : cell.textContent };
  });
  rows.sort(({ key: a }, { key: b }) =>
    numeric ? isNaN(a) - isNaN(b) || sign * (a - b) : sign * collator.compare(a, b));
  body.append(...rows.map(({ row }) => row));
  for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

for (const heading of document.querySelectorAll("thead th")) {
  const button = document.createElement("button");
  button.type = "button";
  button.append(...heading.childNodes);
  heading.append(button);
  heading.addEventListener("click", () => sortBy(heading));
}
