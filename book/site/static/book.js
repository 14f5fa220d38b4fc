// Small things that the theme does not do.
addEventListener("DOMContentLoaded", () => {
  // The list of chapters opens at the present one.
  const sidebar = document.querySelector(".bd-sidebar-primary");
  const present = sidebar?.querySelector("a.current");
  if (sidebar && present) {
    const distance = present.getBoundingClientRect().top - sidebar.getBoundingClientRect().top;
    sidebar.scrollTop += distance - innerHeight / 3;
  }

  // The other edition opens at the same section, and as far into it.
  const parts = [
    ...document.querySelectorAll("article section > :not(section, .translation-notice)"),
  ];
  for (const link of document.querySelectorAll("a.edition")) {
    link.addEventListener("click", () => {
      const top = parts.find((part) => part.getBoundingClientRect().bottom > 120);
      const section = scrollY > 0 && top?.parentElement;
      if (section) {
        const { top, height } = section.getBoundingClientRect();
        sessionStorage.setItem("place", `${-top / height}`);
      }
      Object.assign(link, { search: location.search, hash: section ? section.id : location.hash });
    });
  }
  const place = sessionStorage.getItem("place");
  sessionStorage.removeItem("place");
  addEventListener("load", () => {
    const box = document.querySelector(":target")?.getBoundingClientRect();
    if (place && box) scrollBy({ top: box.top + Number(place) * box.height, behavior: "instant" });
  });

  // On a phone, the drawer of sections closes once one is chosen.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a[href*='#']"))
      target.closest("dialog")?.close();
  });

  // A browser will not open a picture that is held in its own address, so it gets another.
  for (const image of document.querySelectorAll(".training-run img")) {
    fetch(`${image.getAttribute("src")}`).then(async (picture) => {
      const href = URL.createObjectURL(await picture.blob());
      const link = Object.assign(document.createElement("a"), { href, className: "enlarge" });
      image.replaceWith(link);
      link.append(image);
    });
  }
});

// Paper is white, and nothing on it can be pressed. No stylesheet of the page reaches into a figure.
addEventListener("beforeprint", () => {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("@media print { .controls { display: none !important } }");
  for (const figure of document.querySelectorAll(".movable, attention-view")) {
    figure.shadowRoot?.adoptedStyleSheets.push(sheet);
  }
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => Object.assign(dataset, { theme }), { once: true });
});
