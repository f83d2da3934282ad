// Lists what sticks out sideways, or is too small or too faint to read.
(() => {
  const faults = new Set();
  const name = (e) => `${e.localName} in #${e.closest("[id]")?.id} "${e.textContent.slice(0, 30)}"`;
  const shown = [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility() && !e.matches(".unseen"));

  const pageWidth = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > pageWidth) faults.add("the page scrolls sideways");
  for (const e of shown.filter((e) => e instanceof HTMLElement || e.matches("text"))) {
    const { left, right } = e.getBoundingClientRect();
    if (left < 0 || right > pageWidth) faults.add(`${name(e)} is off the page`);
    if (e.matches(".scroll, .card") && e.scrollWidth > e.clientWidth) faults.add(`${name(e)} overflows`);
  }

  // Painting a colour is the one way to get its bytes, however it was written. The contrast is WCAG's.
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(colour) {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => (v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }
  function behind(e) {
    const colour = getComputedStyle(e).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : colour;
  }
  for (const e of shown.filter((e) => [...e.childNodes].some((n) => n instanceof Text && n.data.trim()))) {
    const style = getComputedStyle(e);
    const [ink, paper] = [e instanceof SVGElement ? style.fill : style.color, behind(e)].map((colour) => luminance(colour) + 0.05);
    if (Math.max(ink / paper, paper / ink) < 4.5) faults.add(`${name(e)} is too faint`);
    if (parseFloat(style.fontSize) < 11) faults.add(`${name(e)} is too small`);
  }
  return [...faults].join("\n");
})();
