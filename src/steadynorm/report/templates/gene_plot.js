const INK = "#1c2733", MUTED = "#5b6875", GREY = "#a9b3bd";
const BOX_POINTS = 5, LETTER = 6.6; // pixels, at most

/** A gene's values by array or, where the page holds boxes, five for each group. */
function valuesOf(study, row) {
  const width = study.values.length / study.ids.length;
  return Array.from(study.values.subarray(row * width, (row + 1) * width), (code) =>
    code ? study.mean[row] + study.step * (code % 2 ? (code - 1) / 2 : -code / 2) : NaN);
}

/** A scale onto pixels, and its round ticks. It spans at least `least`, so noise looks like noise. */
function axis(values, from, to, least) {
  const [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
  const span = 1.14 * (Math.max(high - low, least) || 1), start = (low + high - span) / 2;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * [1, 2, 5, 10].find((factor) => span / (power * factor) <= 6);
  const ticks = [];
  for (let n = Math.ceil(start / step); n * step <= start + span; n++) ticks.push(+(n * step).toPrecision(10));
  return { ticks, at: (value) => +(from + (to - from) * (value - start) / span).toFixed(1) };
}

/** One gene's values by group, or against the covariate that was tested. */
function genePlot(study, row, title) {
  const values = valuesOf(study, row), seen = values.filter((value) => !isNaN(value));
  if (!seen.length) return html("p", { class: "reading" }, "It has no values.");
  const boxes = study.held === "boxes", covariate = boxes ? null : study.covariate, groups = study.levels.length;
  const left = 46, top = 8, foot = 168, width = Math.max(300, left + 22 * groups), slot = (width - left - 6) / groups;
  const longest = LETTER * Math.max(...study.labels.map((label) => label.length));
  const slanted = longest > slot, height = foot + (slanted ? 22 + 0.85 * longest : 36);
  const y = axis(seen, foot, top, 1);
  const text = (x, y, words, more = {}) => svg("text", { x, y, fill: MUTED, "text-anchor": "middle", ...more }, words);
  const line = (x1, y1, x2, y2, stroke, size = 1) => svg("line", { x1, y1, x2, y2, stroke, "stroke-width": size });
  const dot = (x, at) => svg("circle", {
    cx: x, cy: y.at(values[at]), r: values.length > 80 ? 2 : 3.4, fill: study.colours[study.groups[at]], "fill-opacity": 0.75,
    "data-tip": `${study.samples[at]}\n${fixed(values[at])} log2`,
  });
  const parts = [
    svg("rect", { width, height, fill: "#fff" }),
    ...y.ticks.flatMap((tick) => [
      line(left, y.at(tick), width, y.at(tick), "#edf0f3"), text(left - 6, y.at(tick) + 4, tick, { "text-anchor": "end" }),
    ]),
    line(left, foot, width, foot, GREY),
    text(0, 0, "log2, normalized", { transform: `translate(11 ${(top + foot) / 2}) rotate(-90)` }),
  ];

  function drawGroup(group) {
    const x = left + slot * (group + 0.5), half = Math.min(0.32 * slot, 26), colour = study.colours[group];
    const label = slanted
      ? text(0, 0, study.labels[group], { "text-anchor": "end", transform: `translate(${x + 4} ${foot + 10}) rotate(-55)` })
      : text(x, foot + 15, study.labels[group]);
    const middle = (value) => line(x - half - 2, y.at(value), x + half + 2, y.at(value), INK, 1.6);
    if (boxes) {
      const box = values.slice(BOX_POINTS * group, BOX_POINTS * (group + 1)), [low, q1, , q3, high] = box.map(y.at);
      return isNaN(low) ? [label] : [label, line(x, low, x, high, colour), svg("rect", {
        x: x - half, y: q3, width: 2 * half, height: q1 - q3, fill: colour, "data-tip": `${study.levels[group]}\nmedian ${fixed(box[2])} log2`,
      }), middle(box[2])];
    }
    const members = [...values.keys()].filter((at) => study.groups[at] === group);
    const known = members.filter((at) => !isNaN(values[at])), missing = members.length - known.length;
    // Steps of the golden ratio spread any number of dots evenly.
    const dots = known.map((at, n) => dot(+(x + 0.8 * half * (2 * ((0.5 + 0.618 * n) % 1) - 1)).toFixed(1), at));
    const mean = known.reduce((sum, at) => sum + values[at], 0) / known.length;
    const gaps = missing > 0 && (slanted
      ? text(x, foot - 3, `−${missing}`, { "font-size": 9, "data-tip": `${missing} missing` })
      : text(x, foot + 29, `${missing} missing`, { "font-size": 10 }));
    return [label, gaps, known.length > 1 && middle(mean), ...dots];
  }

  if (covariate) {
    const x = axis(covariate.values, left, width - 6, 0);
    parts.push(...x.ticks.map((tick) => text(x.at(tick), foot + 15, tick)), text((left + width) / 2, foot + 31, covariate.name));
    values.forEach((value, at) => isNaN(value) || parts.push(dot(x.at(covariate.values[at]), at)));
  } else {
    parts.push(...study.levels.flatMap((_, group) => drawGroup(group)));
  }
  return svg("svg", {
    viewBox: `0 0 ${width} ${height}`, width, height, role: "img", "aria-label": `Values of ${title}`,
    "font-family": "Helvetica, Arial, sans-serif", "font-size": 11,
  }, ...parts);
}

/** Saved, a plot has its name above it. */
function saveGenePlot(plot, title, format) {
  const { width, height } = plot.viewBox.baseVal, copy = plot.cloneNode(true), above = 22;
  fill(copy, { viewBox: `0 ${-above} ${width} ${height + above}`, height: height + above }, [
    svg("rect", { y: -above, width, height: above + 1, fill: "#fff" }),
    svg("text", { x: 46, y: -6, fill: INK, "font-size": 13 }, title),
  ]);
  // XML has no way to write a control character.
  const text = new XMLSerializer().serializeToString(copy).replace(/[\0-\x1f]/g, " ");
  saveFigure(text, width / 96, title, format);
}
