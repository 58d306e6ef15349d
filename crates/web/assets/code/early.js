// Runs before the page is shown, and counts the presses of `]` and `[` until the panel can take them.

addEventListener("keydown", (event) => {
  const { dataset } = document.documentElement;
  const step = { "]": 1, "[": -1 }[event.key];
  if (step && dataset.earlySteps !== "taken") dataset.earlySteps = String(Number(dataset.earlySteps ?? 0) + step);
});
