// What the scripts share. Users' text only ever enters the page as a text node or an attribute.

/** The page's data, as packing.py wrote it. */
async function unpack(text) {
  const letters = atob(text);
  const packed = new Uint8Array(letters.length);
  for (let at = 0; at < packed.length; at++) packed[at] = letters.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const end = 4 + new DataView(bytes.buffer).getUint32(0, true);
  const kinds = { int8: Int8Array, uint16: Uint16Array, float32: Float32Array };
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), (_, value) => {
    if (value?.start === undefined) return value;
    const array = new kinds[value.array](value.length), size = array.BYTES_PER_ELEMENT;
    const whole = new Uint8Array(array.buffer);
    for (let byte = 0, from = end + value.start; byte < size; byte++) {
      for (let at = byte; at < whole.length; at += size) whole[at] = bytes[from++];
    }
    return array;
  });
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null && child !== false));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const alphabet = new Intl.Collator("en", { numeric: true });
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const fixed = (value, digits = 2) => (isNaN(value) ? "" : value.toFixed(digits).replace(/^-(?=[0.]*$)/, ""));
const signed = (value) => fixed(value).replace(/^(?=[\d.]*[1-9])/, "+");
const probability = (log) =>
  isNaN(log) ? "" : log <= -300 ? "< 1e-300" : log < -3 ? (10 ** log).toExponential(1) : (10 ** log).toFixed(3);

/** Gaps go last either way. */
const byNumber = (x, y, sign) => isNaN(x) - isNaN(y) || sign * (x - y) || 0;

/** Clicking a heading calls `sort(column, sign)`. */
function sortOnClick(headers, sort) {
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headers.forEach((other) => other.removeAttribute("aria-sort"));
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    sort(column, sign);
  }));
}

function download(blob, title, ending) {
  const name = title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80).replace(/^-|-$/g, "");
  const link = html("a", { href: URL.createObjectURL(blob), download: `${name || "steadynorm"}.${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const tip = document.body.appendChild(html("div", { id: "tip", role: "tooltip", hidden: "" }));

/** The first line of `text` is its heading. */
function showTip(text, x, y) {
  const [first, ...rest] = text.split("\n");
  tip.replaceChildren(html("b", {}, first), ...rest.map((line) => html("div", {}, line)));
  Object.assign(tip, { hidden: false }).style.left = 0;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const left = Math.max(4, Math.min(x - width / 2, document.documentElement.clientWidth - width - 4));
  const top = y - height - 14 > 52 ? y - height - 14 : y + 18;
  Object.assign(tip.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}
