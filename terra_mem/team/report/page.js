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

search.addEventListener("input", filter);
// report.html?q=docker opens on a search.
search.value = new URLSearchParams(location.search).get("q") ?? "";
filter();
