const ROWS_AT_FIRST = 50, FURTHER_ROWS = 500, PROFILES_AT_FIRST = 3, MOST_PROFILES = 12;

/** As tsv_writer.py does: text that a spreadsheet would run gets an apostrophe. */
function spreadsheetText(text) {
  const runs = /^\s*[=+\-@]/.test(text) && !/^([+\-]+|[+\-]\d+(\.\d+)?)$/.test(text);
  const safe = runs ? `'${text}` : text;
  return /["\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

const ARROWS = { "-1": "▼ ", 0: "", 1: "▲ " }, WAYS = { "-1": "down", 0: "", 1: "up" };
const BOUNDS = { "-1": "≤ ", 0: "", 1: "≥ " }, BOUND_WORDS = { "-1": "at most", 0: "", 1: "at least" };
const foldText = (test, row) => ARROWS[test.call[row]] + BOUNDS[test.bound[row]] + signed(test.fold[row]);

/** The table's columns. Each has `text` or `number`, of a gene's row and a contrast. */
function geneColumns(study) {
  const tests = study.contrasts, tested = tests.some((test) => test.logP.some((log) => !isNaN(log)));
  const power = (log) => 10 ** log;
  return [
    { title: capital(study.words.gene), file: "id", text: (row) => study.ids[row] },
    study.symbols && { title: "Symbol", file: "symbol", text: (row) => study.symbols[row] ?? "" },
    study.about && { title: "Description", file: "description", text: (row) => study.about[row] ?? "", kind: "about" },
    tests.length && { title: "Contrast", file: "contrast", text: (_, test) => test.name, show: (test) => test.label, unseen: tests.length < 2, kind: "contrast" },
    tests.length && {
      title: "log2 fold change", file: "log2_fold_change", number: (row, test) => test.fold[row], kind: "fold",
      show: (_, row, test) => foldText(test, row),
    },
    tests.some((test) => test.bound.some(Boolean)) && { file: "bound", text: (row, test) => BOUND_WORDS[test.bound[row]], unseen: true },
    { title: "Mean", file: "mean", number: (row) => study.mean[row], show: (mean) => fixed(mean), kind: tests.length ? "minor" : "" },
    tested && { title: "p-value", file: "p_value", number: (row, test) => test.logP[row], show: probability, saved: power, kind: "minor" },
    tested && { title: "FDR", file: "fdr", number: (row, test) => test.logFdr[row], show: probability, saved: power },
    tested && { file: "significant", text: (row, test) => WAYS[test.call[row]], unseen: true },
  ].filter(Boolean);
}

const isBroad = (study) => study.levels.length > 14;

/** One gene: its plot, and its result in each contrast. */
function profile(study, row) {
  const id = study.ids[row], name = study.symbols?.[row] || id;
  const plot = study.values && genePlot(study, row, name);
  const buttons = ["svg", "png"].map((format) => {
    const button = html("button", { "data-save": format }, format.toUpperCase());
    button.addEventListener("click", () => saveGenePlot(plot, name === id ? id : `${name} (${id})`, format));
    return button;
  });
  const results = study.contrasts.map((test) => html("li", { class: WAYS[test.call[row]] },
    html("span", { title: test.name }, test.label), html("b", {}, foldText(test, row) || "no estimate"),
    html("span", {}, isNaN(test.logFdr[row]) ? "not tested" : `FDR ${probability(test.logFdr[row])}`)));
  const about = [name !== id && id, study.about?.[row], study.contrasts[0]?.control[row] && "control probe"];
  return html("article", { class: isBroad(study) ? "profile broad" : "profile" },
    html("div", { class: "heading" }, html("h4", {}, name), plot instanceof SVGElement && html("span", { class: "saving" }, ...buttons)),
    html("p", { class: "about" }, about.filter(Boolean).join(" · ")), plot, html("ul", {}, ...results));
}

/** The look-up and the table of all genes. An entry is a gene in a contrast, as one number. */
function enlivenGenes(box, study) {
  const part = (selector) => box.querySelector(selector), field = (name) => part(`[name=${name}]`).value;
  const size = study.ids.length, tests = study.contrasts, { gene } = study.words;
  const rowOf = (entry) => entry % size, testOf = (entry) => tests[Math.floor(entry / size)];
  const columns = geneColumns(study), seen = columns.filter((column) => !column.unseen);
  const find = geneFinder(study), listeners = [];
  const everything = Array.from({ length: size * Math.max(tests.length, 1) }, (_, entry) => entry);
  let found = null, opened = [], entries = [], limit = ROWS_AT_FIRST;

  function sortBy(value, compare, sign) {
    const keys = [];
    for (const entry of everything) keys[entry] = value(rowOf(entry), testOf(entry));
    everything.sort((a, b) => compare(keys[a], keys[b], sign));
  }
  const byText = (a, b, sign) => !a - !b || sign * alphabet.compare(a, b);

  function filter() {
    const [contrast, direction, fdr] = ["contrast", "direction", "fdr"].map(field);
    const least = Math.abs(Math.log2(+field("fold") > 0 ? +field("fold") : 1)), most = Math.log10(+fdr);
    const passes = (row, test) => !test || (
      (!contrast || test === tests[contrast])
      && (!direction || (direction === "up" ? test.fold[row] > 0 : test.fold[row] < 0))
      && (!least || Math.abs(test.fold[row]) >= least)
      // At the page's own threshold, the calls decide, so that the counts are the headline's.
      && (!fdr || (+fdr === study.fdr ? test.call[row] : test.logFdr[row] < most && !test.control[row])));
    const wanted = found && new Set(found.rows);
    const sought = wanted ? everything.filter((entry) => wanted.has(rowOf(entry))) : everything;
    entries = sought.filter((entry) => passes(rowOf(entry), testOf(entry)));
    limit = ROWS_AT_FIRST;
    const filters = [
      contrast && tests[contrast].name, direction, fdr && `FDR under ${fdr}`, least && `a fold change of at least ${field("fold")}`,
    ].filter(Boolean).join(", ");
    const noun = tests.length > 1 ? "row" : gene, hidden = sought.length - entries.length;
    box.dataset.summary = `${count(entries.length)} of ${counted(everything.length, noun)}${filters && `: ${filters}`}.`
      + (wanted && hidden ? ` The filters hide ${count(hidden)} that you looked up.` : "");
    showRows();
    showProfiles();
  }

  function showRows() {
    part("tbody").replaceChildren(...entries.slice(0, limit).map((entry) => {
      const row = rowOf(entry), test = testOf(entry);
      const cells = seen.map(({ text, number, show, kind = "" }, column) => (number
        ? html("td", { class: `n ${kind}` }, show(number(row, test), row, test))
        : html("td", { class: kind }, column ? show?.(test) ?? text(row, test) : html("button", { "data-row": row }, text(row)))));
      return html("tr", { class: WAYS[test?.call[row] ?? 0] }, ...cells);
    }));
    part(".more").hidden = entries.length <= limit;
    part(".save").disabled = !entries.length;
    part("output").textContent = box.dataset.summary + (entries.length > limit ? ` The first ${count(limit)} are listed.` : "");
  }

  function showProfiles() {
    const chosen = [...new Set([...opened, ...found?.exact ?? []])], shown = new Set(chosen.slice(0, MOST_PROFILES));
    const abreast = isBroad(study) ? 1 : Math.min(Math.floor(box.clientWidth / 310) || 1, PROFILES_AT_FIRST);
    for (const entry of chosen.length ? [] : entries) if (shown.add(rowOf(entry)).size === abreast) break;
    part(".profiles").replaceChildren(...[...shown].map((row) => profile(study, row)));
    const quoted = (terms) => terms.slice(0, 30).map((term) => `“${term}”`).join(", ") + (terms.length > 30 ? ` and ${count(terms.length - 30)} more` : "");
    part(".unfound").textContent = [
      found?.unknown.length && `No ${gene} of this study is named ${quoted(found.unknown)}.`,
      found?.unknown.length && !study.symbols && `It has no symbols beside its ids, which look like “${study.ids[0]}”; --annotation adds them.`,
      found?.inexact.length && `No ${gene} is named exactly ${quoted(found.inexact)}; the table lists those that contain it.`,
      chosen.length > MOST_PROFILES && `The first ${MOST_PROFILES} of ${counted(chosen.length, gene)} are shown here, and all in the table.`,
    ].filter(Boolean).join(" ");
    listeners.forEach((listener) => listener(chosen));
  }

  function open(row) {
    opened = [row, ...opened.filter((other) => other !== row)].slice(0, PROFILES_AT_FIRST);
    tip.hidden = true;
    showProfiles();
    part(".profile").scrollIntoView({ block: "nearest" });
  }

  function save() {
    const cell = ({ text, number, saved = (value) => value }, row, test) => {
      if (text) return spreadsheetText(text(row, test));
      return isNaN(number(row, test)) ? "" : +saved(number(row, test)).toPrecision(4);
    };
    const lines = entries.map((entry) => columns.map((column) => cell(column, rowOf(entry), testOf(entry))));
    const text = [columns.map((column) => column.file), ...lines].map((cells) => `${cells.join("\t")}\n`);
    download(new Blob(text, { type: "text/tab-separated-values" }), `${gene}s`, "tsv");
  }

  function describe(row, contrast) {
    const id = study.ids[row], symbol = study.symbols?.[row], test = tests.find(({ name }) => name === contrast);
    return [
      symbol && symbol !== id ? `${symbol} (${id})` : id, study.about?.[row],
      test && `log2 fold change ${foldText(test, row)}`, test && !isNaN(test.logFdr[row]) && `FDR ${probability(test.logFdr[row])}`,
    ].filter(Boolean).join("\n");
  }

  const headers = seen.map(({ title, number, kind = "" }) => html("th", { class: `${number ? "n" : ""} ${kind}` }, html("button", {}, title)));
  part("thead tr").append(...headers);
  sortOnClick(headers, (column, sign) => {
    const { text, number } = seen[column];
    sortBy(number ?? text, number ? byNumber : byText, sign);
    filter();
  });
  part(".lookup").addEventListener("input", ({ target }) => {
    found = target.value.trim() ? find(target.value.trim()) : null;
    opened = [];
    filter();
  });
  part(".filters").addEventListener("input", filter);
  part(".more").addEventListener("click", () => { limit += FURTHER_ROWS; showRows(); });
  part(".save").addEventListener("click", save);
  part("tbody").addEventListener("click", ({ target }) => target.dataset.row && open(+target.dataset.row));
  for (const kind of ["pointerover", "click"]) {
    part(".profiles").addEventListener(kind, ({ target, clientX, clientY }) => {
      if (target.dataset.tip) showTip(target.dataset.tip, clientX, clientY); else tip.hidden = true;
    });
  }
  // The likeliest changes first or, where p-values are absent or too small to tell, the largest.
  function rank(row, test) {
    const log = test.logP[row], change = Math.abs(test.fold[row]);
    return test.control[row] ? NaN : isNaN(log) ? 1 + 1 / change : log <= -300 ? log - change : log;
  }
  if (tests.length) sortBy(rank, byNumber, 1);
  filter();
  return { describe, open, onChoice: (listener) => listeners.push(listener) };
}
