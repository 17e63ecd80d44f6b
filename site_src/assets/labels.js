// Puts the name of each point where it covers no other. Plotly lets names collide.

// Each side that plotly offers, and where the name's box then lies, in its own widths and heights.
const SIDES = [
  ["middle right", 0, -0.5],
  ["middle left", -1, -0.5],
  ["top center", -0.5, -1],
  ["bottom center", -0.5, 0],
  ["top right", 0, -1],
  ["bottom right", 0, 0],
  ["top left", -1, -1],
  ["bottom left", -1, 0],
];
const GAP = 7;

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** Earlier traces choose first. A name with no room is dropped: the legend and hovering have it. */
export async function placeNames(box) {
  const groups = [...box.querySelectorAll(".scatterlayer .trace")];
  const named = box.data.flatMap((trace, index) => (trace.mode === "markers+text" ? [index] : []));
  if (!named.length || groups.length !== box.data.length) return;
  const area = box.querySelector(".nsewdrag").getBoundingClientRect();
  const rectangle = (group, part) => group.querySelector(part)?.getBoundingClientRect();
  const single = groups.filter((_, index) => box.data[index].x.length === 1);
  const taken = single.map((group) => rectangle(group, ".point")).filter(Boolean);
  const update = { text: [], textposition: [] };

  for (const index of named) {
    const [point, name] = [".point", ".textpoint text"].map((part) => rectangle(groups[index], part));
    const place = ([, across, down]) => {
      const left = point.left + point.width / 2 + across * name.width + (2 * across + 1) * GAP;
      const top = point.top + point.height / 2 + down * name.height + (2 * down + 1) * GAP;
      return { left: left + 1, top: top + 1, right: left + name.width - 1, bottom: top + name.height - 1 };
    };
    const free = (spot) =>
      spot.left >= area.left && spot.right <= area.right + 10 && spot.top >= area.top - 10 && spot.bottom <= area.bottom &&
      !taken.some((other) => overlap(spot, other));
    const preferred = SIDES.filter(([side]) => side === box.data[index].textposition);
    const side = point && name && [...preferred, ...SIDES].find((each) => free(place(each)));
    if (side) taken.push(place(side));
    update.text.push(side ? box.data[index].text : [""]);
    update.textposition.push((side || SIDES[0])[0]);
  }
  await Plotly.restyle(box, update, named);
}
