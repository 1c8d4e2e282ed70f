const DPI = 400;
// The PNG chunk that states that resolution, which a canvas leaves out.
const RESOLUTION = Uint8Array.from("000000097048597300003d8400003d8401d5acaf74".match(/../g), (hex) => parseInt(hex, 16));
const PNG_HEADER_BYTES = 33;

/** `drawing` is the text of an SVG image, and `inches` its width. */
async function saveFigure(drawing, inches, title, format) {
  if (format === "svg") return download(new Blob([drawing], { type: "image/svg+xml" }), title, "svg");
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(drawing)}` });
  await image.decode();
  const width = Math.round(inches * DPI), height = Math.round(width * image.height / image.width);
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  const png = await new Promise((done) => canvas.toBlob(done));
  const parts = [png.slice(0, PNG_HEADER_BYTES), RESOLUTION, png.slice(PNG_HEADER_BYTES)];
  download(new Blob(parts, { type: "image/png" }), title, "png");
}

function enlivenFigure(figure, data, genes) {
  const views = [...figure.querySelectorAll(".view")], choices = [...figure.querySelectorAll("select")];
  figure.addEventListener("change", () => {
    const chosen = choices.reduce((index, choice) => index * choice.length + choice.selectedIndex, 0);
    views.forEach((view, index) => { view.hidden = index !== chosen; });
  });
  for (const button of figure.querySelectorAll("[data-save]")) {
    button.addEventListener("click", () => {
      const drawing = views.find((view) => !view.hidden).firstElementChild;
      const answers = choices.filter((choice) => choice.length > 1).map((choice) => choice.value);
      const title = [figure.querySelector("h3").textContent, ...answers].join(" ");
      const bytes = Uint8Array.from(atob(drawing.querySelector("img").src.split(",")[1]), (letter) => letter.charCodeAt(0));
      saveFigure(new TextDecoder().decode(bytes), data.drawings[drawing.dataset.drawing].inches[0], title, button.dataset.save);
    });
  }
  for (const drawing of figure.querySelectorAll(".drawing")) {
    const facts = data.drawings[drawing.dataset.drawing];
    if (facts.cells.length) stackOnPhones(drawing, facts);
    if (facts.named.length) nameOnPointing(drawing, facts, genes);
  }
}

/** On a narrow screen, show each panel through a window of its own, under a key that can wrap. */
function stackOnPhones(drawing, facts) {
  const narrow = matchMedia("screen and (max-width: 720px)"), image = drawing.querySelector("img");
  function stack() {
    if (!narrow.matches || drawing.classList.contains("stacked")) return;
    const [wide, tall] = facts.inches;
    const entries = facts.key.map(([label, colour]) => html("span", {}, html("i", { style: `background: ${colour}` }), label));
    const windows = facts.cells.map(([x, y, width, height]) => html("div", {
      class: width * wide < 2.6 ? "window small" : "window", style: `aspect-ratio: ${width * wide / (height * tall)}`,
    }, html("img", {
      src: image.src, alt: "", style: `width: ${100 / width}%; left: ${-100 * x / width}%; top: ${-100 * y / height}%`,
    })));
    drawing.append(html("div", { class: "stack", role: "img", "aria-label": image.alt }, html("div", { class: "key" }, ...entries), ...windows));
    drawing.classList.add("stacked");
  }
  narrow.addEventListener("change", stack);
  stack();
}

/** The point or curve nearest to (x, y) within `reach`. All are in pixels of an image of this size. */
function nearest(layer, x, y, size, reach) {
  const across = size.width / layer.scale, down = size.height / layer.scale;
  let best = null;
  for (let at = 0; at < layer.x.length; at++) {
    const next = (at + 1) % layer.length ? at + 1 : at; // a point is a curve of no length
    if (layer.x[at] === layer.scale || layer.x[next] === layer.scale) continue;
    const ax = layer.x[at] * across, ay = layer.y[at] * down;
    const dx = layer.x[next] * across - ax, dy = layer.y[next] * down - ay;
    const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy) || 0));
    const px = ax + along * dx, py = ay + along * dy, distance = Math.hypot(x - px, y - py);
    if (distance < (best?.distance ?? reach)) best = { layer, index: Math.floor(at / layer.length), x: px, y: py, distance };
  }
  return best;
}

function cellAt(grid, x, y, size) {
  const [left, top, width, height] = grid.box;
  const row = Math.floor((y / size.height - top) / height * grid.rows.length);
  const column = Math.floor((x / size.width - left) / width * grid.columns.length);
  if (grid.rows[row] === undefined || grid.columns[column] === undefined) return null;
  const value = fixed(grid.values[row * grid.columns.length + column], grid.digits);
  return { x, y, distance: 0, text: `${grid.rows[row]}\n${grid.columns[column]}\n${value ? `${grid.measure}: ${value}` : "no value"}` };
}

function nameOnPointing(drawing, facts, genes) {
  const overlay = (kind) => drawing.appendChild(svg("svg", { class: kind, viewBox: `0 0 ${facts.inches.join(" ")}`, "aria-hidden": true }));
  const pointed = overlay("pointed"), sought = overlay("sought");
  const place = (layer, at) => [layer.x[at] / layer.scale * facts.inches[0], layer.y[at] / layer.scale * facts.inches[1]];

  function outline(layer, index) {
    const steps = Array.from({ length: layer.length }, (_, step) => index * layer.length + step);
    const places = steps.filter((at) => layer.x[at] !== layer.scale).map((at) => place(layer, at));
    if (layer.length > 1) return svg("polyline", { points: places.join(" ") });
    return places.length ? svg("circle", { cx: places[0][0], cy: places[0][1], r: 0.055 }) : "";
  }

  function point(event) {
    const image = event.target.closest("img");
    if (!image) return null;
    const size = image.getBoundingClientRect(), x = event.clientX - size.left, y = event.clientY - size.top;
    const reach = event.pointerType === "touch" ? 24 : 12;
    const found = facts.named.map((layer) => (layer.box ? cellAt(layer, x, y, size) : nearest(layer, x, y, size, reach)));
    const [hit] = found.filter(Boolean).sort((a, b) => a.distance - b.distance);
    pointed.replaceChildren(hit?.layer ? outline(hit.layer, hit.index) : "");
    tip.hidden = true;
    if (!hit) return null;
    const gene = hit.layer && !hit.layer.names ? hit.index : null;
    image.style.cursor = gene === null ? "" : "pointer";
    const text = gene === null ? hit.text ?? hit.layer.names[hit.index] : genes.describe(gene, hit.layer.contrast);
    showTip(text, size.left + hit.x, size.top + hit.y);
    return gene;
  }

  // A finger's first tap names a gene, and its second opens it.
  let last = null, touched = false;
  drawing.addEventListener("pointermove", (event) => event.pointerType === "touch" || point(event));
  drawing.addEventListener("pointerdown", (event) => { touched = event.pointerType === "touch"; });
  drawing.addEventListener("pointerleave", (event) => {
    pointed.replaceChildren();
    if (event.pointerType !== "touch") tip.hidden = true;
  });
  drawing.addEventListener("click", (event) => {
    const gene = point(event);
    if (gene !== null && (!touched || gene === last)) genes.open(gene);
    last = gene;
  });
  genes?.onChoice((rows) => sought.replaceChildren(
    ...facts.named.filter((layer) => layer.names === null).flatMap((layer) => rows.map((row) => outline(layer, row))),
  ));
}
