// Swagger UI does nothing, and says nothing, when Execute is pressed with no file. This points at the field.

addEventListener("click", ({ target }) => {
  const input = target.closest(".execute")?.closest(".opblock").querySelector("input[type=file]");
  if (!input) return;
  input.setCustomValidity(input.files.length ? "" : "Choose a file, and press Execute again.");
  input.reportValidity();
});
