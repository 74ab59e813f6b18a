"use strict";

const collator = new Intl.Collator("en", { numeric: true });
/** In pixels: what fits across a printed page, what a cell adds to its text, and where that text wraps. */
const [PRINTED_WIDTH, PRINTED_PADDING, WIDEST_PRINTED] = [690, 11, 240];
const ruler = document.createElement("canvas").getContext("2d");

/** A table that sorts, filters and saves all of its rows, and shows the first of them. */
class Sheet {
  constructor(element) {
    this.element = element;
    this.table = element.querySelector("table");
    this.headings = [...this.table.tHead.rows[0].cells];
    this.names = this.headings.filter((heading) => heading.matches(".name")).map((heading) => heading.cellIndex);
    this.rows = [...this.table.tBodies[0].rows];
    this.mostShown = this.rows.length;
    this.rows.push(...(element.querySelector("template")?.content.children ?? []));
    this.filter = make("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
    this.filter.title = "Words that a row must have, or a bound on a column, as in rejected<100";
    this.filter.oninput = () => this.show();
    this.filter.hidden = this.rows.length < 2;
    this.count = make("span", { className: "count", role: "status" });
    const save = button("Save CSV", () => download(`${slug(this.title)}.csv`, new Blob([this.csv()])));
    this.more = button("Show all", () => ((this.mostShown = Infinity), this.show()));
    element.querySelector("h3").after(make("div", { className: "tools" }, this.filter, save, this.count, this.more));
    for (const heading of this.headings) heading.onclick = () => this.sort(heading, heading.ariaSort !== "ascending");
    this.show();
    new ResizeObserver(() => this.holdNames()).observe(this.table);
  }

  get title() {
    return this.element.querySelector("h3").textContent;
  }

  /** Sorts and filters as the table that it replaces did. */
  resume(old) {
    const sorted = old?.headings.find((heading) => heading.ariaSort);
    const heading = this.headings.find((own) => own.textContent === sorted?.textContent);
    this.filter.value = this.filter.hidden ? "" : (old?.filter.value ?? "");
    if (old?.mostShown === Infinity) this.mostShown = Infinity;
    if (heading) this.sort(heading, sorted.ariaSort === "ascending");
    else if (old) this.show();
  }

  /** Empty cells stay at the bottom. */
  sort(heading, isAscending) {
    for (const other of this.headings) other.ariaSort = null;
    heading.ariaSort = isAscending ? "ascending" : "descending";
    const cells = this.rows.map((row) => row.cells[heading.cellIndex]);
    const keys = cells.map((cell) => ({ cell, text: cell.textContent, number: numberIn(cell) }));
    const order = (a, b) => (isNaN(a.number - b.number) ? collator.compare(a.text, b.text) : a.number - b.number);
    keys.sort((a, b) => !a.text - !b.text || (isAscending ? order(a, b) : order(b, a)));
    this.rows = keys.map((key) => key.cell.parentElement);
    this.show();
  }

  /** The rows that pass the filter. There are none if it cannot be read. */
  matching() {
    const { test, mistake } = readFilter(this.filter.value, this);
    this.mistake = mistake;
    return mistake ? [] : this.rows.filter(test);
  }

  show() {
    const matching = this.matching();
    const shown = matching.slice(0, this.mostShown);
    for (const row of shown) this.label(row);
    this.table.tBodies[0].replaceChildren(...shown);
    const [all, found] = [this.rows, matching].map((rows) => rows.length.toLocaleString("en"));
    const rows = all === found ? `${all} rows` : `${found} of ${all} rows`;
    this.count.textContent = shown.length < matching.length ? `${rows}; the first ${shown.length} are shown` : rows;
    if (this.mistake) this.count.textContent = `The filter cannot be read: ${this.mistake}.`;
    this.more.hidden = shown.length === matching.length;
    this.count.hidden = shown.length === this.rows.length;
  }

  /** A narrow screen has no room for the names' columns, and shows this over the row instead. */
  label(row) {
    const named = this.names.map((column) => {
      const cell = row.cells[column];
      cell.classList.add("name");
      const isSwept = cell.textContent && this.headings[column].matches(".number, :has(span)");
      return isSwept ? `${headingText(this.headings[column])} ${cell.textContent}` : cell.textContent;
    });
    row.cells[0].dataset.label = (row.matches(".pick") ? "The pick: " : "") + named.filter(Boolean).join(", ");
    for (const column of this.names) row.cells[column].style.left = `var(--left-${column})`;
  }

  /** The names stay in view while the numbers scroll, unless they would leave little room. */
  holdNames() {
    let left = 0;
    for (const column of this.names) {
      this.table.style.setProperty(`--left-${column}`, `${left}px`);
      this.headings[column].style.left = `var(--left-${column})`;
      left += this.headings[column].getBoundingClientRect().width;
    }
    this.table.classList.toggle("held", left < 0.6 * this.element.clientWidth);
  }

  csv() {
    const inert = (text) => (/^[=+\-@]/.test(text) && isNaN(text.replace(/%$/, "")) ? `'${text}` : text);
    const field = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const rows = [this.headings.map(headingText), ...this.matching().map((row) => [...row.cells].map(plainText))];
    return rows.map((row) => row.map(inert).map(field).join(",") + "\n").join("");
  }

  /** Copies of the table that each fit a page, and each have the names. */
  printable() {
    const widths = this.headings.map((heading, column) => {
      const words = headingText(heading).split(/(?<=[_. ])/).map((word) => printedWidth(word, true));
      const cells = [...this.table.tBodies[0].rows].map((row) => printedWidth(row.cells[column].textContent, row.matches(".pick")));
      return PRINTED_PADDING + Math.min(WIDEST_PRINTED, Math.max(...words, ...cells));
    });
    const fits = (columns) => columns.reduce((sum, column) => sum + widths[column], 0) <= PRINTED_WIDTH;
    const parts = [];
    for (const column of this.headings.keys()) {
      if (this.names.includes(column)) continue;
      if (parts.length && fits([...parts.at(-1), column])) parts.at(-1).push(column);
      else parts.push([...this.names, column]);
    }
    return parts.map((columns) => {
      const copy = this.table.cloneNode(true);
      for (const row of copy.rows) row.replaceChildren(...columns.map((column) => row.cells[column]));
      return copy;
    });
  }
}

function printedWidth(text, isBold) {
  ruler.font = `${isBold ? "bold " : ""}7.5pt system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

/** A swept field's name is on two lines, which part at its dot. */
function headingText(heading) {
  return heading.textContent.replace(". ", ".").trim();
}

function numberIn(cell) {
  return Number(cell.dataset.number);
}

/** As in the results' own CSV files, durations are in seconds and rates per second. */
function plainText(cell) {
  const text = cell.firstChild?.textContent.trim() ?? "";
  const number = numberIn(cell);
  const isClockTime = text.includes(":");
  if (isNaN(number) || isClockTime || Math.abs(number) === Number.MAX_VALUE) return text;
  return /^[+-]?[\d,.]+%?$/.test(text) ? text.replace(/[+,]/g, "") : String(rounded(number));
}
