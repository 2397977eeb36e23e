// Drafts: saved and checked as they are typed, and copied. Also the report's list, and the picker's search.
(() => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

  function watch(draft) {
    const text = draft.querySelector("textarea");
    const result = draft.querySelector(".draft-check");
    const button = draft.querySelector("[data-copy]");
    const label = button?.textContent;
    let timer;

    function show(warnings) {
      result.replaceChildren(...warnings.map((textContent) => make("p", { textContent })));
      draft.classList.toggle("has-warning", warnings.length > 0);
      if (button) button.textContent = warnings.length ? label.replace("Copy", "Copy anyway") : label;
    }

    async function check() {
      if (!result) return;
      const reply = text.value;
      const warnings = new Blob([reply]).size > draft.dataset.mostBytes ? ["This is longer than Google takes."] : [];
      if ("check" in draft.dataset) {
        const body = new URLSearchParams({ reply, business: draft.dataset.business });
        const found = await fetch("/inbox/check", { method: "POST", body }).then((answer) => answer.json()).catch(() => null);
        if (reply !== text.value) return;
        warnings.push(...(found ?? ["The privacy check could not be reached, so this text is not checked."]));
      }
      show(warnings);
    }

    function changed() {
      clearTimeout(timer);
      timer = setTimeout(check, 200);
    }

    const save = text.dataset.save && saver(draft, text);
    const hasNews = draft.dataset.news && newsReader(draft, text, save);
    const typed = draft.querySelector("option[data-typed]");
    if (typed?.selected) check();
    text.addEventListener("focus", check, { once: true }); // So that the model is loaded by the first keystroke.
    // "replaced" is for a colleague's text, which is saved already.
    for (const name of ["input", "replaced"]) {
      text.addEventListener(name, () => {
        if (typed) Object.assign(typed, { value: text.value, hidden: false, disabled: false, selected: true });
        changed();
      });
    }
    // Looking at another template does not replace what was typed, which stays in the list.
    draft.querySelector("select")?.addEventListener("change", (event) => {
      save();
      text.value = event.target.value;
      changed();
    });
    button?.addEventListener("click", async (event) => {
      const said = draft.querySelector(".copied");
      const source = document.getElementById(button.dataset.copy);
      if (hasNews) {
        // The site opens only if no colleague has been here. Browsers allow a new tab for about a second after a click.
        event.preventDefault();
        const late = new Promise((resume) => setTimeout(resume, 800));
        Promise.race([hasNews(), late]).then((isNews) => {
          if (isNews) said.textContent = "Read what has changed first. Press again to go on.";
          else open(button.href, "_blank", "noopener,noreferrer");
        });
      }
      if (source !== text) await save(); // The text for Google holds the argument only once that is saved.
      navigator.clipboard.writeText(source.value).then(
        () => (said.textContent = button.dataset.copied),
        () => (said.textContent = "The browser would not copy it. Select the text and copy it yourself."),
      );
    });
  }

  // Saves what is typed after a pause, and at once on leaving the box or the page. Returns the function that saves.
  // Each save names the version that it is based on. If another was saved since, both are shown until one is chosen.
  function saver(draft, text) {
    const [status, clash] = [".saved", ".clash"].map((name) => draft.querySelector(name));
    const other = clash.querySelector(".other-text");
    let unsaved = null;
    let timer;
    let queue = Promise.resolve(); // One at a time, so that an older text cannot land last.

    async function send() {
      if (unsaved === null) return;
      const sent = unsaved;
      const body = new URLSearchParams(text.dataset.about);
      body.set("text", sent);
      body.set("based_on", text.dataset.basedOn);
      if (!clash.hidden) body.set("settles", "1");
      const answer = await fetch(text.dataset.save, { method: "POST", body, keepalive: sent.length < 5000 }).catch(() => null);
      const found = await answer?.json().catch(() => null);
      const isKept = found?.version !== undefined;
      if (isKept && unsaved === sent) unsaved = null;
      if (found?.cover) document.getElementById("cover").value = found.cover;
      if (found?.clash) {
        clash.dataset.version = found.version;
        clash.querySelector("strong").textContent = found.clash.title;
        other.textContent = found.clash.text;
      } else if (isKept) text.dataset.basedOn = found.version;
      if (isKept) clash.hidden = !found.clash;
      status.classList.toggle("failed", !isKept);
      if (!isKept) status.textContent = `Not saved. ${found?.problem ?? "Copy your text, then load this page again."}`;
      else if (unsaved === null) status.textContent = found.clash ? "" : "Saved.";
    }

    function save() {
      clearTimeout(timer);
      return (queue = queue.then(send));
    }

    text.addEventListener("input", () => {
      unsaved = text.value;
      text.dataset.isTouched = "true";
      status.textContent = "Saving…";
      clearTimeout(timer);
      timer = setTimeout(save, 1500);
    });
    clash.addEventListener("click", async ({ target }) => {
      if (!target.dataset.choose) return;
      const [version, chosen] = [clash.dataset.version, target.dataset.choose === "mine" ? text.value : other.textContent];
      await queue;
      text.dataset.basedOn = version;
      text.value = chosen;
      text.dispatchEvent(new Event("input"));
      text.focus();
      save();
    });
    text.addEventListener("blur", save);
    document.addEventListener("visibilitychange", save);
    addEventListener("pagehide", send);
    return save;
  }

  // Asks what colleagues have done with the review since the page was drawn, as soon as the reader turns to its draft.
  // Returns the function that asks, whose answer is whether anything new is on screen.
  function newsReader(draft, text, save) {
    const [notice, status, clash] = [".news", ".saved", ".clash"].map((name) => draft.querySelector(name));
    let asking = null;

    async function ask() {
      await save();
      const basedOn = text.dataset.basedOn;
      const found = await fetch(draft.dataset.news).then((answer) => answer.json()).catch(() => null);
      if (!found) return false;
      const isAnswered = found.isAnswered && !("wasAnswered" in draft.dataset);
      const said = isAnswered ? "A reply has been posted since you opened this page." : found.setAside;
      const isNew = Boolean(said) && said !== notice.textContent;
      Object.assign(notice, { textContent: said, hidden: !said });
      if (!found.text || found.version === basedOn || basedOn !== text.dataset.basedOn || !clash.hidden) return isNew;
      if (text.dataset.isTouched) {
        text.dispatchEvent(new Event("input")); // Saving it again brings up both texts.
        await save();
        return isNew || !clash.hidden;
      }
      text.dataset.basedOn = found.version;
      text.value = found.text;
      status.textContent = found.saved;
      text.dispatchEvent(new Event("replaced"));
      return true;
    }

    const askOnce = () => (asking ??= ask().finally(() => (asking = null)));
    text.addEventListener("focus", askOnce);
    return askOnce;
  }
  document.querySelectorAll(".draft:has(textarea)").forEach(watch);

  function offerActions(card, review) {
    if (isReadOnly || review.isRival || review.status === "removed") return;
    const about = new URLSearchParams({ place: review.place ?? pagePlace, review: review.id });
    const links = make("div", { className: "buttons review-actions" });
    links.append(make("a", { className: "out", href: `/inbox?${about}`, textContent: "Draft a reply" }));
    if (Cards.siteOf(review) === "Google") links.append(make("a", { className: "out", href: `/cases/new?kind=report&${about}`, textContent: "Report" }));
    card.append(links);
  }
  const isReadOnly = document.querySelector("[data-read-only]");
  const pagePlace = document.querySelector("[data-page-place]")?.dataset.pagePlace;
  document.addEventListener("review-card", (event) => offerActions(event.target, event.detail));

  // What is ticked stays ticked through a search.
  document.querySelector("[data-carries]")?.addEventListener("formdata", ({ formData }) => {
    for (const input of document.querySelectorAll(":is([name=review], [name=reason]):checked")) formData.append(input.name, input.value);
  });
})();
