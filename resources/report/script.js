// Adds copying and filtering. After a change, put the hash that the HTML test prints into script.hash.
"use strict";
for (const command of document.querySelectorAll(".command")) {
  const button = command.appendChild(document.createElement("button"));
  button.textContent = document.body.dataset.copy;
  button.addEventListener("click", () => {
    getSelection().selectAllChildren(command.querySelector("code"));
    document.execCommand("copy");
  });
}
const filter = document.querySelector("nav").appendChild(document.createElement("input"));
filter.type = "search";
filter.placeholder = filter.ariaLabel = document.body.dataset.filter;
filter.addEventListener("input", () => {
  const wanted = filter.value.toLowerCase();
  for (const item of document.querySelectorAll(".card, .node, .log, tr:not(:first-child)")) {
    item.hidden = !item.textContent.toLowerCase().includes(wanted);
    if (wanted && !item.hidden && item.matches("details")) item.open = true;
  }
});
