// The buttons that have a language model write a draft or translate a review. What it writes is only ever set as text.
(() => {
  const paragraph = (className, textContent) => Object.assign(document.createElement("p"), { className, textContent, dir: "auto" });

  // A model's draft joins the templates in the list, and like them is saved only once someone edits it.
  // Returns what more there is to say.
  function offer(draft, written, textAtPress) {
    const [text, list] = ["textarea", "select"].map((name) => draft.querySelector(name));
    const typed = list.querySelector("[data-typed]").value;
    // Editing the model's draft replaces the typed one, so that gets an entry of its own.
    if (typed && !list.querySelector(`[data-earlier][value="${CSS.escape(typed)}"]`)) {
      const earlier = list.appendChild(new Option("Typed before the model’s draft", typed));
      earlier.dataset.earlier = "";
    }
    const count = list.querySelectorAll("[data-written]").length;
    const option = list.appendChild(new Option(`The model’s draft${count ? ` ${count + 1}` : ""}`, written));
    option.dataset.written = "";
    if (text.value !== textAtPress || !draft.querySelector(".clash").hidden) return "It is in the list above the box, which is unchanged.";
    option.selected = true;
    list.dispatchEvent(new Event("change"));
    return typed ? "What was typed is still in the list above the box." : "";
  }

  function fallback(draft) {
    const isTemplate = !draft.querySelector("select").selectedOptions[0].matches("[data-typed], [data-earlier], [data-written]");
    return isTemplate ? "The template stays in the box." : "The text in the box is unchanged.";
  }

  for (const part of document.querySelectorAll("[data-model]")) {
    const [button, shown] = ["button", ".model-answer"].map((name) => part.querySelector(name));
    const draft = part.closest(".draft");
    button.addEventListener("click", async () => {
      if (button.ariaBusy) return;
      button.ariaBusy = "true";
      shown.replaceChildren(paragraph("note", "Waiting for the model, for a minute at most…"));
      const textAtPress = draft?.querySelector("textarea").value;
      const body = new URLSearchParams(part.dataset.about);
      body.set("language", navigator.language.split("-")[0].replace(/^n[bn]$/, "no"));
      const found = await fetch(`/inbox/model/${part.dataset.model}`, { method: "POST", body }).then((answer) => answer.json()).catch(() => null);
      button.ariaBusy = null;
      if (!found?.text) {
        const problem = found?.problem ?? "That did not work. Load this page again.";
        shown.replaceChildren(paragraph("model-problem", `${problem} ${draft ? fallback(draft) : ""}`));
      } else if (draft) shown.replaceChildren(paragraph("model-note", `${found.note} ${offer(draft, found.text, textAtPress)}`));
      else shown.replaceChildren(paragraph("model-note", found.note), paragraph("words", found.text));
    });
  }
})();
