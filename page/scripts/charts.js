// Outcomes and time to verdict, over the verifications that are listed.

const TIME_BUCKETS = [
  [1000, "<1 s"],
  [10_000, "<10 s"],
  [60_000, "<1 min"],
  [600_000, "<10 min"],
  [3_600_000, "<1 h"],
  [86_400_000, "<1 d"],
  [Infinity, "more"],
];

/** @param {string} value @param {string} words */
function headline(value, words) {
  return h("p.headline", h("strong", value), " ", words);
}

/** @param {object[]} verifications */
function outcomeChart(verifications) {
  const countOf = (status) => verifications.filter((it) => it.status === status).length;
  const parts = STATUSES.filter(countOf).map((status) => ({ ...lookOf(status), count: countOf(status) }));
  const bar = parts.map(({ tone, count }) => h(`i.${tone}`, { style: { flexGrow: count } }));
  const legend = parts.map(({ tone, label, count }) => h("li", h(`i.${tone}`), `${label} `, h("b", count)));
  const ended = verifications.filter((it) => !OPEN_STATUSES.includes(it.status)).length;
  const share = ended
    ? headline(percent(countOf("passed") / ended), `passed, of the ${ended} below that ended`)
    : h("p.muted", "None of these has ended.");
  return card("Outcomes", h("div.chart", share, h("div.shares", bar), h("ul.legend", legend)));
}

/** @param {object[]} verifications */
function timeChart(verifications) {
  const times = verifications
    .map(timeToVerdict)
    .filter(isShown)
    .sort((one, other) => one - other);
  if (!times.length)
    return card("Time to verdict", h("div.chart", h("p.muted", "None of these has a verdict.")));
  const middle = (times.length - 1) / 2;
  const median = (times[Math.floor(middle)] + times[Math.ceil(middle)]) / 2;
  const bucketOf = (time) => TIME_BUCKETS.find(([limit]) => time < limit);
  const counts = TIME_BUCKETS.map((bucket) => times.filter((time) => bucketOf(time) === bucket).length);
  const column = (count, at) => {
    const height = `${(count / Math.max(...counts)) * 36}px`;
    return h("li", h("b", count || ""), h("i", { style: { height } }), h("span", TIME_BUCKETS[at][1]));
  };
  const summary = headline(duration(median), `median, and ${duration(times.at(-1))} at most`);
  return card("Time to verdict", h("div.chart", summary, h("ol.columns", counts.map(column))));
}
