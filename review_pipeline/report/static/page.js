// Marks the section in view, and unfolds the lists of reviews for printing.
(() => {
  const rail = document.querySelector(".rail");
  const links = [...rail.querySelectorAll('a[href^="#"]')];

  function markSection() {
    const current = links.findLast((link) => document.querySelector(link.hash).getBoundingClientRect().top < innerHeight / 3) ?? links[0];
    if (!current || current.ariaCurrent) return;
    for (const link of links) link.ariaCurrent = link === current ? "true" : null;
    if (current !== links[0] || rail.scrollLeft) rail.scrollTo({ left: current.offsetLeft - 110 });
  }
  addEventListener("scroll", markSection, { passive: true });
  markSection();

  let unfolded = [];
  addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll("details:not([open])")].filter((details) => details.querySelector(".review"));
    for (const details of unfolded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of unfolded) details.open = false;
  });
})();
