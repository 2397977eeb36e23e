// Search and filters for "All reviews". Reviewers' words only ever enter the page as text nodes.
(() => {
  const data = document.getElementById("review-data");
  if (!data) return;

  const PAGE = 10;
  const MORE = 40;
  const reviews = JSON.parse(data.textContent).map((review) => ({ aspects: [], mentions: [], ...review }));
  const form = document.getElementById("filters");
  const list = document.getElementById("review-list");
  const more = document.getElementById("more-reviews");
  let matches = [];

  const STATUSES = {
    "": () => true,
    current: (review) => review.status !== "removed",
    live: (review) => review.status === "live",
    missing: (review) => review.status === "missing",
    removed: (review) => review.status === "removed",
    edited: (review) => review.isEdited,
    reply: (review) => review.needsReply,
    disagrees: (review) => review.disagrees,
  };

  const heading = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
  const fold = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("’", "'").toLowerCase();
  const searchTerms = () => fold(form.elements.search.value).split(/\s+/).map((term) => term.replace(/(?<=\p{L})\.$/u, "")).filter(Boolean);

  function element(tag, className, ...children) {
    const node = document.createElement(tag);
    node.className = className;
    node.append(...children.filter(Boolean));
    return node;
  }

  // One class for each code point, which is what the offsets of mentions count.
  function markClasses(review, characters) {
    const classes = new Array(characters.length).fill(null);
    const markEach = (pieces, wanted) => {
      const owners = pieces.flatMap((piece, index) => new Array(piece.length).fill(index));
      const text = pieces.join("");
      for (const part of wanted) {
        for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) {
          classes.fill("found", owners[at], owners[at + part.length - 1] + 1);
        }
      }
    };
    const { aspect, keyword } = form.elements;
    markEach(characters, review.aspects.filter(([name, , quote]) => name === aspect.value && quote).map(([, , quote]) => quote));
    for (const [, start, end, label] of review.mentions) {
      if (!aspect.value || keyword.value) classes.fill(label ?? "", start, end);
    }
    for (const [name, start, end] of review.mentions) {
      if (name === keyword.value) classes.fill("found", start, end);
    }
    const terms = searchTerms();
    if (terms.length) markEach(characters.map(fold), terms);
    return classes;
  }

  function words(...children) {
    return Object.assign(element("p", "words", ...children), { dir: "auto" });
  }

  const withBreaks = (text) => text.replaceAll("<br>", "\n");

  function highlighted(review) {
    const characters = Array.from(review.text);
    const classes = markClasses(review, characters);
    const runs = [];
    for (let start = 0, end = 1; start < characters.length; end++) {
      if (end < characters.length && classes[end] === classes[start]) continue;
      const text = withBreaks(characters.slice(start, end).join(""));
      runs.push(classes[start] === null ? text : element("mark", classes[start], text));
      start = end;
    }
    return words(...runs);
  }

  function card(review) {
    const stars = element("span", "stars");
    stars.style.setProperty("--stars", review.stars);
    Object.assign(stars, { role: "img", ariaLabel: `${review.stars} of 5 stars` });
    const aside = (name, text) => text && element("div", "reply", element("p", "note", name), words(withBreaks(text)));
    const link = review.link && review.status !== "removed" && element("a", "out", review.needsReply ? "Reply on Google" : "Open on Google");
    if (link) Object.assign(link, { href: review.link, target: "_blank", rel: "noopener noreferrer" });
    const topics = review.aspects.map(([name, label]) => Object.assign(element("span", `tag ${label}`, heading(name)), { title: heading(label) }));
    return element(
      "article",
      "review",
      element(
        "header",
        "",
        stars,
        element("bdi", "author", review.author ?? "A Google user"),
        element("span", "note", review.day),
        review.status === "removed" && element("span", "tag negative", "No longer shown"),
        review.status === "missing" && element("span", "tag mixed", "Missing"),
        review.isEdited && element("span", "tag", "Edited"),
        review.needsReply && element("span", "tag accent", "Needs a reply"),
      ),
      review.text ? highlighted(review) : element("p", "note", "Stars only, no text."),
      aside("Google’s translation", review.translation),
      aside("Owner’s reply", review.reply),
      (link || topics.length > 0) && element("p", "chips", ...topics, link),
    );
  }

  function showMore(count) {
    const shown = list.childElementCount;
    list.append(...matches.slice(shown, shown + count).map(card));
    more.hidden = list.childElementCount >= matches.length;
    const total = `${matches.length.toLocaleString("en-US")} ${matches.length === 1 ? "review" : "reviews"}`;
    const removed = matches.filter(STATUSES.removed).length;
    document.getElementById("review-count").textContent =
      (more.hidden ? total : `First ${list.childElementCount} of ${total}`) + (removed ? `, including ${removed} no longer shown` : "");
  }

  function applyFilters() {
    const { stars, status, aspect, keyword, order } = Object.fromEntries(new FormData(form));
    const terms = searchTerms();
    const searchable = (review) => (review.folded ??= fold([review.author, review.text, review.translation].join("\n")));
    matches = reviews.filter(
      (review) =>
        (!stars || review.stars === Number(stars)) &&
        STATUSES[status](review) &&
        (!aspect || review.aspects.some(([name]) => name === aspect)) &&
        (!keyword || review.mentions.some(([name]) => name === keyword)) &&
        terms.every((term) => searchable(review).includes(term)),
    );
    if (order) matches.sort((a, b) => (order === "lowest" ? a.stars - b.stars : b.stars - a.stars));
    list.replaceChildren();
    document.getElementById("no-reviews").hidden = matches.length > 0;
    showMore(PAGE);
  }

  function offer(select, field, label) {
    const names = new Set(reviews.flatMap((review) => review[field].map(([name]) => name)));
    select.append(...[...names].sort((a, b) => a.localeCompare(b)).map((name) => new Option(label(name), name)));
    select.disabled = names.size === 0;
  }

  offer(form.elements.aspect, "aspects", heading);
  offer(form.elements.keyword, "mentions", String);
  form.addEventListener("input", applyFilters);
  form.addEventListener("submit", (event) => event.preventDefault());
  document.getElementById("clear-filters").addEventListener("click", () => showOnly({}));
  more.addEventListener("click", () => showMore(MORE));

  function showOnly(filters) {
    form.reset();
    for (const [name, value] of Object.entries(filters)) form.elements[name].value = value;
    applyFilters();
  }

  // A link elsewhere on the page names its filters in its data attributes.
  for (const link of document.querySelectorAll('main a[href="#reviews"]')) {
    link.addEventListener("click", () => showOnly(link.dataset));
  }
  applyFilters();
})();
