// Conveniences only: the page is whole without them.
const hosts = [...document.querySelectorAll("details.host")];

function unfoldTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) target.open = true;
}
addEventListener("hashchange", unfoldTarget);
unfoldTarget();

const filter = document.getElementById("filter");
if (filter) {
  filter.hidden = false;
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    const matches = (element) => element?.textContent.toLowerCase().includes(wanted);
    for (const group of document.querySelectorAll(".group")) {
      const members = [...group.querySelectorAll("details.host")];
      const whole = matches(group.querySelector("h3"));
      for (const host of members) host.hidden = !whole && !matches(host.firstElementChild);
      group.hidden = members.every((host) => host.hidden);
    }
  });
}

// Paper cannot be unfolded. A large fleet prints only the hosts that the reader has opened or found.
let unfolded = [];
addEventListener("beforeprint", () => {
  const visible = hosts.filter((host) => !host.hidden);
  const wanted = [...document.querySelectorAll("details.more:has(img, .bars), details.answer"), ...(visible.length <= 25 ? visible : [])];
  unfolded = wanted.filter((details) => !details.open);
  for (const details of unfolded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
});
