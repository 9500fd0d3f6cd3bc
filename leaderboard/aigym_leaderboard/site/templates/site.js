for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const key = (row) => {
      const cell = row.cells[heading.cellIndex];
      return "order" in cell.dataset ? Number(cell.dataset.order) : cell.textContent.toLowerCase();
    };
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b)))));
  });
  // A browser counts a heading as in view even when the pinned column covers it.
  heading.addEventListener("focusin", () => {
    const pinned = heading.parentNode.querySelector(".pinned");
    const hidden = pinned.getBoundingClientRect().right - heading.getBoundingClientRect().left;
    if (heading.cellIndex > pinned.cellIndex && hidden > 0) heading.closest(".scroll").scrollLeft -= hidden;
  });
}

document.querySelector(".cuts")?.addEventListener("change", ({ currentTarget: form }) => {
  const suite = form.elements.suite?.value;
  for (const section of document.querySelectorAll("[data-suite]")) {
    section.hidden = Boolean(suite) && section.dataset.suite !== suite;
  }
  for (const row of document.querySelectorAll("[data-ranks]")) {
    const rank = JSON.parse(row.dataset.ranks)[`${form.knowledge.value}/${form.budget.value}`];
    row.hidden = !rank;
    if (rank && row.cells) row.cells[0].textContent = rank;
  }
});

for (const figure of document.querySelectorAll(".animation")) {
  const [film, button] = figure.querySelectorAll("img, button");
  const still = Object.assign(document.createElement("canvas"), { hidden: true, role: "img", ariaLabel: film.alt });
  film.after(still);
  button.addEventListener("click", () => {
    Object.assign(still, { width: film.naturalWidth, height: film.naturalHeight });
    still.getContext("2d").drawImage(film, 0, 0);
    [film.hidden, still.hidden] = [still.hidden, film.hidden];
    button.textContent = film.hidden ? "Play" : "Stop";
  });
  if (matchMedia("(prefers-reduced-motion)").matches) addEventListener("load", () => button.click());
}
