// Copies a user's new link.
document.getElementById("copy-link")?.addEventListener("click", ({ target }) => {
  const link = document.getElementById("link");
  link.select();
  navigator.clipboard.writeText(link.value).then(
    () => (target.nextElementSibling.textContent = "Copied."),
    () => (target.nextElementSibling.textContent = "The browser would not copy it. Copy the selected text yourself."),
  );
});
