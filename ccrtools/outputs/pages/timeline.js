// Who was seen when in one source, drawn on a canvas, which stays quick with any number of bouts.
"use strict";

const LANE = 17, LABELS = 110, AXIS = 18;

function colourOf(name) {
  return individuals.get(name)?.colour ?? (MEANINGS.has(name) ? "#9aa0a8" : "#ffffff");
}

// `bars` have a name, a start, an end and perhaps `isGone` and `isCurrent`. Without `detail` it is a small overview.
function drawTimeline(canvas, source, bars, detail) {
  const names = [...new Set(bars.map((bar) => bar.name))];
  names.sort((a, b) => MEANINGS.has(a) - MEANINGS.has(b) || a.localeCompare(b));
  const lane = detail ? LANE : 18 / Math.max(names.length, 3), left = detail ? LABELS : 0;
  const lanesHeight = detail ? Math.max(names.length, 1) * lane : 18, top = detail ? AXIS : 0;
  canvas.style.height = `${top + lanesHeight}px`;
  const width = canvas.clientWidth, scale = devicePixelRatio;
  Object.assign(canvas, { width: width * scale, height: (top + lanesHeight) * scale });
  const pen = canvas.getContext("2d"), x = (time) => left + ((width - left) * time) / (source.length || 1);
  const rectangle = (start, end, y, height) => [x(start), y, source.still ? width - left : Math.max(x(end) - x(start), 2), height];
  const fill = (colour, ...box) => {
    pen.fillStyle = colour;
    pen.fillRect(...box);
  };
  pen.scale(scale, scale);
  fill("#4a2a2a", left, top, width - left, lanesHeight);
  for (const [start, end] of source.covered) fill("#2b2f37", ...rectangle(start, end, top, lanesHeight));
  const boxOf = (bar) => rectangle(bar.start, bar.end, top + names.indexOf(bar.name) * lane + (detail ? 2 : 0), detail ? lane - 4 : lane);
  for (const bar of bars) {
    pen.globalAlpha = bar.isGone ? 0.2 : 1;
    const [a, b, length, height] = boxOf(bar);
    fill(colourOf(bar.name), a, b, length > 4 ? length - 1 : length, height);
  }
  pen.globalAlpha = 1;
  if (!detail) return;

  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 2, font: "12px system-ui, sans-serif", fillStyle: "#e9ebee" });
  for (const bar of bars.filter((bar) => bar.isCurrent)) pen.strokeRect(...boxOf(bar));
  names.forEach((name, at) => pen.fillText(name, 0, top + (at + 1) * lane - 4, left - 6));
  if (!source.still) {
    pen.fillStyle = "#a3aab5";
    for (let tick = 0; tick <= 4; tick++) {
      pen.textAlign = tick === 0 ? "left" : tick === 4 ? "right" : "center";
      pen.fillText(clock((source.length * tick) / 4), x((source.length * tick) / 4), 12);
    }
    if (detail.range) fill("#6cb2ff55", ...rectangle(...detail.range, top, lanesHeight));
    fill("#6cb2ff", x(detail.time) - 1, top - 4, 2, lanesHeight + 4);
  }
  canvas.placeOf = (event) => ({
    time: Math.min(Math.max((event.offsetX - left) / (width - left), 0), 1) * source.length,
    name: names[Math.floor((event.offsetY - top) / lane)],
  });
}
