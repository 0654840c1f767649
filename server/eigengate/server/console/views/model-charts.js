// The charts of a model: its spectrum, and its held-out scores.

import { empty, h, soft, svg } from "../ui.js";

const [WIDTH, HEIGHT] = [480, 170];

function bars(values, tone) {
  const [step, highest] = [WIDTH / values.length, Math.max(...values)];
  return svg(
    "g",
    { class: tone },
    values.map((value, index) => {
      const height = ((HEIGHT - 18) * value) / highest;
      return svg("rect", { x: index * step, y: HEIGHT - height, width: step * 0.88, height });
    }),
  );
}

const chart = (label, left, right, ...marks) =>
  svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT + 20}`, role: "img", "aria-label": label },
    marks,
    svg("text", { y: HEIGHT + 16 }, left),
    svg("text", { x: WIDTH, y: HEIGHT + 16, "text-anchor": "end" }, right),
  );

export function scores({ genuineScores, impostorScores, threshold }) {
  if (!impostorScores.length)
    return empty(
      "Scores are measured once five people are enrolled. Until then, a built-in threshold holds.",
    );
  const every = [...genuineScores, ...impostorScores, threshold];
  const [low, high] = [Math.min(...every), Math.max(...every)];
  const place = (score) => (0.98 * (score - low)) / (high - low) + 0.01;
  const histogram = (values) =>
    Array.from(
      { length: 40 },
      (_, bin) => values.filter((value) => Math.floor(40 * place(value)) === bin).length,
    );
  const x = WIDTH * place(threshold);
  return [
    chart(
      "Scores of strangers and of enrolled people",
      low.toFixed(1),
      high.toFixed(1),
      bars(histogram(impostorScores), "warn"),
      genuineScores.length > 0 && bars(histogram(genuineScores), "good"),
      svg("line", { x1: x, x2: x, y1: 16, y2: HEIGHT }),
      svg(
        "text",
        { x, y: 11, "text-anchor": x > 0.85 * WIDTH ? "end" : "middle" },
        `threshold ${threshold.toFixed(2)}`,
      ),
    ),
    soft(
      h("strong.warn", {}, "Strangers"),
      " and ",
      h("strong.good", {}, "enrolled people"),
      ", both held out of the fit.",
    ),
  ];
}

export const spectrum = (strengths) =>
  strengths.length
    ? [
        chart(
          "The strength of each basis vector",
          "1",
          String(strengths.length),
          bars(strengths, "accent"),
        ),
        soft("How much of the data each basis vector carries."),
      ]
    : empty("There is no basis until the faces differ. Enrol more people.");
