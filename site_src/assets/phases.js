// A challenge's phase by the reader's clock, since the page may be older than a deadline.

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  weekday: "short",
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});
// A timer stands still while the machine sleeps, so it is never set for long.
const LONGEST_WAIT = 30_000;

export function startPhases() {
  for (const local of document.querySelectorAll(".sb-local")) {
    const time = local.querySelector("time");
    time.textContent = LOCAL.format(new Date(time.dateTime));
    local.hidden = false;
  }
  const stretches = [...document.querySelectorAll("[data-phase]")].map((element) => {
    const { start, end } = element.dataset;
    return { element, start: start ? Date.parse(start) : -Infinity, end: end ? Date.parse(end) : Infinity };
  });
  if (stretches.length) show(stretches);
}

function show(stretches) {
  const now = Date.now();
  for (const { element, start, end } of stretches) element.hidden = now < start || now >= end;
  const waits = stretches.map(({ end }) => end - now).filter((wait) => wait > 0);
  setTimeout(show, Math.min(...waits, LONGEST_WAIT), stretches);
}
