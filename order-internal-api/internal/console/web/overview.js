// The overview page: health notices, metrics, the pipeline diagram and the charts.
import { fetchJson, startPolling } from "./api.js";
import { chartWindowMillis, renderChart } from "./chart.js";
import { createElement, renderCard, renderEmptyState, renderNotice, setChildren } from "./dom.js";
import { formatDuration, formatNumber, formatTime } from "./format.js";
import { getHandlerLabels, renderPipeline } from "./pipeline.js";

const pollIntervalMillis = 2000;

// The samples are module state, so the charts keep their history across navigation.
const rateSamples = [];
const lagSamples = [];
let lastCountSample = null;

/** Appends value to samples unless it is null, and removes the samples that are older than the chart's window. */
function recordSample(samples, value) {
  const timestamp = Date.now();
  if (value != null) samples.push({ timestamp, value });
  while (samples.length && samples[0].timestamp < timestamp - chartWindowMillis) samples.shift();
}

/** Returns the orders per second since the previous call, or null if either call's orderCount is null. */
function updateOrderRate(orderCount) {
  const previous = lastCountSample;
  lastCountSample = orderCount == null ? null : { orderCount, timestamp: performance.now() };
  if (!previous || !lastCountSample) return null;
  return Math.max(0, (1000 * (orderCount - previous.orderCount)) / (lastCountSample.timestamp - previous.timestamp));
}

function renderHealthNotices(overview, parkedCount) {
  const downShards = overview.shards.filter((shard) => !shard.up);
  const downNames = [
    ...downShards.map((shard) => `Shard ${shard.index}`),
    ...(overview.queue_up ? [] : ["SQS"]),
    ...overview.handlers.filter((handler) => !handler.up).map((handler) => getHandlerLabels(handler.name).target),
  ];
  const backlogNote = downShards.length > 0 ? " The backlog is unknown while a shard is down." : "";
  return [
    downNames.length > 0 &&
      renderNotice("error", `Down: ${downNames.join(", ")}. Owed events are kept and retried.${backlogNote}`),
    parkedCount > 0 && renderNotice("warning", `${formatNumber(parkedCount)} parked, waiting for an operator. `,
      createElement("code", {}, "orderctl parked list"), " shows the causes."),
    !downNames.length && !parkedCount && renderNotice("success", "Everything is up, and nothing is parked."),
  ];
}

const renderMetric = (label, value, formatValue) => createElement("div.card.metric", {},
  createElement("span", {}, label), createElement("strong", {}, value == null ? "–" : formatValue(value)));

/** Shows the overview in main, and refreshes it until signal aborts. */
export function showOverview(main, signal) {
  document.title = "Overview · Jumun";
  const updateTimeLabel = createElement("span.muted", {}, "Loading…");
  const noticeContainer = createElement("div.stack");
  const cardContainer = createElement("div.stack");
  setChildren(main, createElement("div.heading", {}, createElement("h1", {}, "Overview"), updateTimeLabel),
    noticeContainer, cardContainer);

  startPolling(signal, pollIntervalMillis, async () => {
    const [countResult, overviewResult] = await Promise.allSettled([
      fetchJson("/v1/console/count", signal).then(({ orders }) => ({ count: orders, rate: updateOrderRate(orders) })),
      fetchJson("/v1/console/overview", signal),
    ]);
    if (signal.aborted) return;
    const orderStats = countResult.value;
    const overview = overviewResult.value;
    const readModel = overview?.handlers.find((handler) => handler.name === "readmodel");
    if (readModel && !orderStats) readModel.up = false; // An idle processor has not detected the outage yet.
    const isBacklogKnown = readModel?.owed != null;
    const orderRate = orderStats ? orderStats.rate : updateOrderRate(null);
    const lagSeconds = isBacklogKnown ? Math.max(readModel.lag_seconds, readModel.oldest_seconds) : null;
    recordSample(rateSamples, orderRate);
    recordSample(lagSamples, lagSeconds);
    const [pendingCount, parkedCount] = ["owed", "parked"].map((fieldName) =>
      isBacklogKnown ? overview.handlers.reduce((total, handler) => total + handler[fieldName], 0) : null);

    // Replace the notices only if their text changed, because a screen reader announces every replacement.
    const notices = createElement("div", {},
      overview ? renderHealthNotices(overview, parkedCount) : renderNotice("error", overviewResult.reason.message));
    if (notices.textContent !== noticeContainer.textContent) setChildren(noticeContainer, ...notices.children);
    setChildren(updateTimeLabel, `Updated ${formatTime(Date.now())}`);
    setChildren(cardContainer,
      createElement("div.metrics", {},
        renderMetric("Orders", orderStats?.count, formatNumber),
        renderMetric("Orders a second", orderRate, formatNumber),
        renderMetric("Read-model lag", lagSeconds, formatDuration),
        renderMetric("Events owed", pendingCount, formatNumber),
        renderMetric("Events parked", parkedCount, formatNumber)),
      renderCard("Pipeline", overview
        ? renderPipeline(overview, orderRate > 0)
        : renderEmptyState("Pipeline status unavailable", "It needs a running processor. Order search does not.")),
      createElement("div.columns", {},
        renderCard("Orders a second", renderChart("Orders a second", rateSamples, formatNumber, 2)),
        renderCard("Read-model lag", renderChart("Read-model lag", lagSamples, formatDuration, 0.1))));
  });
}
