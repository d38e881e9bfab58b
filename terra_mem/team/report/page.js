const root = document.documentElement;
root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
document.getElementById("theme").addEventListener("click", () => root.classList.toggle("dark"));

const search = document.getElementById("search");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of document.querySelectorAll(".item")) {
    const text = item.textContent.toLowerCase();
    item.classList.toggle("filtered", !words.every((word) => text.includes(word)));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = words.length > 0 && !section.querySelector(".item:not(.filtered)");
  }
  document.getElementById("nothing").hidden = !!document.querySelector("section:not([hidden])");
}

function searchFor(text) {
  search.value = text;
  filter();
  scrollTo(0, 0);
}

search.addEventListener("input", filter);
for (const concept of document.querySelectorAll(".concept")) {
  concept.addEventListener("click", () => searchFor(concept.dataset.name));
  concept.addEventListener("keydown", (event) => event.key === "Enter" && searchFor(concept.dataset.name));
}
// report.html?q=docker opens on a search.
const asked = new URLSearchParams(location.search).get("q");
if (asked) searchFor(asked);
