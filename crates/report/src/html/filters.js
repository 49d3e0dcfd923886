"use strict";
const form = document.getElementById("filters");
const { weakness, file, fold, shown } = form.elements;
const batches = Array.from(document.querySelectorAll(".batch"), (element) => ({
  element,
  cards: Array.from(element.children, (card) => ({
    card,
    place: card.querySelector(".place").textContent.toLowerCase(),
  })),
}));
const all = batches.flatMap((batch) => batch.cards.map((entry) => entry.card));

function filter() {
  const severities = new FormData(form).getAll("severity");
  const part = file.value.trim().toLowerCase();
  let total = 0;
  for (const { element, cards } of batches) {
    let count = 0;
    for (const { card, place } of cards) {
      const fits =
        severities.some((severity) => card.classList.contains(severity)) &&
        (!weakness.value || card.dataset.rule === weakness.value) &&
        place.includes(part);
      if (card.hidden === fits) card.hidden = !fits;
      count += fits;
    }
    // The guess at the height of a batch that is not laid out.
    element.style.setProperty("--cards", count);
    element.hidden = count === 0;
    total += count;
  }
  shown.value = total === all.length ? "" : `${total} of ${all.length} shown`;
  // The form is not printed, and a filtered page must not pass for the whole.
  form.parentElement.dataset.shown = shown.value;
}

function reveal() {
  const card = document.getElementById(location.hash.slice(1));
  if (!card?.matches(".finding")) return;
  if (card.hidden) {
    form.reset();
    filter();
  }
  card.open = true;
  card.scrollIntoView();
}

fold.addEventListener("click", () => {
  const visible = all.filter((card) => !card.hidden);
  const open = !visible.some((card) => card.open);
  for (const card of visible) card.open = open;
});
form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", reveal);
// By then a browser has put back what was chosen before a reload.
addEventListener("pageshow", filter);
form.hidden = false;
reveal();
