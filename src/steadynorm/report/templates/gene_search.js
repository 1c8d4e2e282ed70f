/** A function from what was typed to the genes that it names. */
function geneFinder(study) {
  let index, texts;

  function prepare() {
    index = new Map();
    study.ids.forEach((id, row) => {
      const symbol = study.symbols?.[row] ?? "";
      // A row may stand for several genes, and an Ensembl id may carry a version.
      const names = [id, symbol, ...`${id};${symbol}`.split(/;| \/\/\/ /), id.replace(/^(ENS\w+)\.\d+$/, "$1")];
      for (const name of new Set(names.map((name) => name.trim().toLowerCase()))) {
        if (name && !index.get(name)?.push(row)) index.set(name, [row]);
      }
    });
    texts = study.ids.map((id, row) => `${id}\n${study.symbols?.[row] ?? ""}\n${study.about?.[row] ?? ""}`.toLowerCase());
  }

  const containing = (term) => [...texts.keys()].filter((row) => texts[row].includes(term.toLowerCase()));
  const leastP = (row) => Math.min(0, ...study.contrasts.map((test) => test.logP[row] || 0));
  const known = (term) => index.has(term.toLowerCase());

  /** Spaces part names too, unless the phrase is a name, or is found whole in some description. */
  function terms(query) {
    const phrases = known(query) ? [query] : query.split(/[,;\t]/).map((phrase) => phrase.trim());
    return phrases.filter(Boolean).flatMap((phrase) => {
      const words = phrase.split(/\s+/);
      return known(phrase) || (!words.every(known) && containing(phrase).length) ? [phrase] : words;
    });
  }

  return (query) => {
    if (!index) prepare();
    const exact = [], partial = [], inexact = [], unknown = [];
    for (const term of new Set(terms(query))) {
      const rows = index.get(term.toLowerCase())?.sort((a, b) => leastP(a) - leastP(b)) ?? containing(term);
      (known(term) ? exact : partial).push(rows);
      if (!known(term)) (rows.length ? inexact : unknown).push(term);
    }
    return { exact: [...new Set(exact.flat())], rows: [...new Set([...exact.flat(), ...partial.flat()])], inexact, unknown };
  };
}
