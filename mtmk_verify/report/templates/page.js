"use strict";
// The page reads without this. It adds the filter, opens what a link or a printer needs, and fits tables.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// A table that is wider than its place becomes one block for each row, with the headings as labels.
const tables = all("table:has(> thead)");
for (const table of tables) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of all("td", table)) cell.dataset.label = headings[cell.cellIndex] ?? "";
}
function fitTables() {
  for (const table of tables) table.classList.remove("stacked");
  const wide = tables.filter((table) => table.offsetWidth > table.parentElement.clientWidth + 1);
  for (const table of wide) table.classList.add("stacked");
}
new ResizeObserver(([entry]) => {
  if (entry.contentRect.width !== fitTables.width) requestAnimationFrame(fitTables);
  fitTables.width = entry.contentRect.width;
}).observe(document.body);
document.addEventListener("toggle", (event) => event.target.querySelector("table") && fitTables(), true);

// "G4" finds "Lemma G.4". Names are searched first, and the whole text only if no name has the words.
const filter = document.querySelector("form.filter");
const plain = (text) => text.toLowerCase().replaceAll(".", "").replace(/\s+/g, " ").trim();
function applyFilter() {
  const rows = all("details.claim");
  const { words, kind } = filter.elements;
  const phrase = plain(words.value);
  const ofKind = rows.filter((row) => !kind.value || row.dataset.kinds.split("|").includes(kind.value));
  const having = (part) => ofKind.filter((row) => plain(part(row)).includes(phrase));
  const named = having((row) => `${row.firstElementChild.textContent} ${row.dataset.id}`);
  const shown = new Set(named.length ? named : having((row) => row.textContent));
  for (const row of rows) row.hidden = !shown.has(row);
  for (const list of all(".statements")) list.hidden = !list.querySelector("details.claim:not([hidden])");
  filter.querySelector("output").value = `${shown.size} of ${rows.length}`;
}
if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    applyFilter();
    const start = filter.parentElement;
    if (start.getBoundingClientRect().top < 0) start.scrollIntoView();
  });
  filter.addEventListener("submit", (event) => event.preventDefault());
  applyFilter();
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    filter.reset();
    applyFilter();
  }
  for (let part = target; part; part = part.parentElement) if (part.matches("details")) part.open = true;
  return target;
}
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link) reveal(link.getAttribute("href"));
});
addEventListener("hashchange", () => reveal(location.hash));
fitTables();
reveal(location.hash)?.scrollIntoView();

let openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint = all("details:not([open], .aside)");
  for (const part of openedToPrint) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of openedToPrint) part.open = false;
});
