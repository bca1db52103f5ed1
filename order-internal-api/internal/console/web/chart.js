import { createElement, createSvgElement } from "./dom.js";

export const chartWindowMillis = 120_000;
const maxSampleGapMillis = 10_000;
const millisPerUnit = 100;
const width = chartWindowMillis / millisPerUnit;
const height = 100;

/** Returns the smallest number that is at least value and is 1, 2 or 5 times a power of ten. */
function roundAxisMaximum(value) {
  const powerOfTen = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].map((factor) => factor * powerOfTen).find((candidate) => candidate >= value);
}

/**
 * Renders a line chart of the {timestamp, value} samples of the last two minutes. The y axis extends to at least
 * minAxisMaximum. The line is split where samples are more than maxSampleGapMillis apart.
 */
export function renderChart(title, samples, formatValue, minAxisMaximum) {
  const windowStart = Date.now() - chartWindowMillis;
  const axisMaximum = roundAxisMaximum(Math.max(minAxisMaximum, ...samples.map((sample) => sample.value)));
  const segments = [];
  samples.forEach(({ timestamp, value }, index) => {
    if (index === 0 || timestamp - samples[index - 1].timestamp > maxSampleGapMillis) segments.push([]);
    segments.at(-1).push([(timestamp - windowStart) / millisPerUnit, height * (1 - value / axisMaximum)]);
  });
  const label = samples.length ? `${title}: now ${formatValue(samples.at(-1).value)}` : `${title}: no samples yet`;
  const renderAxis = (className, labels) =>
    createElement(`div.${className}`, { "aria-hidden": "true" }, labels.map((text) => createElement("span", {}, text)));
  return createElement("div.chart", {},
    renderAxis("y-axis", [axisMaximum, axisMaximum / 2, 0].map((value) => formatValue(value))),
    createSvgElement("svg",
      { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      [0, height / 2, height].map((y) => createSvgElement("path", { class: "gridline", d: `M0 ${y}H${width}` })),
      segments.map((points) => [
        createSvgElement("path", { class: "area", d: `M${points[0][0]} ${height}L${points.join(" ")}V${height}Z` }),
        createSvgElement("path", { class: "line", d: `M${points[0]}L${points.join(" ")}` }),
      ])),
    renderAxis("x-axis", ["2 min ago", "1 min", "now"]));
}
