const PRINTED_ROWS = 60;

/** A table that is in the page as it comes: sort it, search it, and say what a print leaves out. */
function enlivenTable(box) {
  const body = box.querySelector("tbody"), search = box.querySelector("input");
  const rows = [...body.rows], headers = [...box.querySelectorAll("th")];
  const texts = new Map(rows.map((row) => [
    row, [...row.querySelectorAll("td:not([data-n])")].map((cell) => cell.textContent).join(" ").toLowerCase(),
  ]));

  function filter() {
    if (!search) return;
    const words = search.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const row of rows) {
      row.hidden = !words.every((word) => texts.get(row).includes(word));
      row.classList.toggle("unprinted", !row.hidden && ++shown > PRINTED_ROWS);
    }
    const query = search.value.trim();
    box.querySelector("output").textContent =
      query ? `${count(shown)} of ${counted(rows.length, "row")} match “${query}”.` : `${counted(shown, "row")}.`;
    box.querySelector(".printed").textContent = shown > PRINTED_ROWS ? `The first ${PRINTED_ROWS} are printed.` : "";
  }

  sortOnClick(headers, (column, sign) => {
    const compare = headers[column].classList.contains("n")
      ? (a, b) => byNumber(parseFloat(a.dataset.n), parseFloat(b.dataset.n), sign)
      : (a, b) => sign * alphabet.compare(a.textContent, b.textContent);
    body.append(...rows.sort((a, b) => compare(a.cells[column], b.cells[column])));
    filter();
  });
  search?.addEventListener("input", filter);
  filter();
}

/** What is folded away on the screen is still printed. */
function unfoldForPrint() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open])")];
    folded.forEach((details) => { details.open = true; });
  });
  addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }));
}
