// The pipeline diagram of the overview page.
import { createElement } from "./dom.js";
import { formatDuration, formatLabel, formatNumber } from "./format.js";

const handlerLabels = {
  readmodel: { title: "Read model", target: "MongoDB" },
  notifications: { title: "Notifications", target: "Messaging" },
  topic: { title: "External events", target: "SNS topic" },
  payments: { title: "Payments", target: "Gateway" },
  benefits: { title: "Points and coupons", target: "Benefits" },
  receipts: { title: "Cash receipts", target: "Issuer" },
};

/** Returns the display name of a handler (title) and of the system that it writes to (target). */
export const getHandlerLabels = (name) =>
  handlerLabels[name] ?? { title: formatLabel(name), target: formatLabel(name) };

const renderConnector = (isUp, isBusy) =>
  createElement(`span.connector.${!isUp ? "down" : isBusy ? "busy" : "idle"}`, { "aria-hidden": "true" });

const renderNode = (severity, title, detail) =>
  createElement(`div.node.${severity}`, {}, createElement("strong", {}, title), createElement("span", {}, detail));

const renderHealthNode = (title, isUp) => renderNode(isUp ? "success" : "error", title, isUp ? "Up" : "Down");

const renderStage = (className, title, ...children) =>
  createElement(`div.stage.${className}`, {}, createElement("h3", {}, title), createElement("div.nodes", {}, children));

function formatBacklog({ owed: pendingCount, parked: parkedCount }) {
  if (pendingCount == null) return "Backlog unknown";
  return `${formatNumber(pendingCount)} owed${parkedCount ? ` · ${formatNumber(parkedCount)} parked` : ""}`;
}

function formatDelay(handler) {
  if (handler.owed) return ` · oldest ${formatDuration(handler.oldest_seconds)}`;
  return handler.lag_seconds ? ` · lag ${formatDuration(handler.lag_seconds)}` : "";
}

function renderShardNode(shard) {
  const title = `Shard ${shard.index}`;
  if (!shard.up) return renderHealthNode(title, false);
  return renderNode(shard.parked ? "warning" : "success", title, formatBacklog(shard));
}

function renderHandlerRow(handler, hasNewOrders) {
  const { title, target } = getHandlerLabels(handler.name);
  const severity = handler.parked || handler.owed == null ? "warning" : "success";
  return createElement("div.handler-row", {},
    renderNode(severity, title, formatBacklog(handler) + formatDelay(handler)),
    renderConnector(handler.up, handler.owed > 0 || (hasNewOrders && handler.name === "readmodel")),
    renderHealthNode(target, handler.up));
}

/** Renders the path of an event: from the shards, through the queue, to each handler and its target. */
export function renderPipeline(overview, hasNewOrders) {
  const isBusy = hasNewOrders || overview.handlers.some((handler) => handler.owed > 0);
  return createElement("div.pipeline", {},
    renderStage("shards", "MySQL", overview.shards.map(renderShardNode)),
    renderConnector(overview.queue_up && overview.shards.some((shard) => shard.up), isBusy),
    renderStage("queue", "Queue", renderHealthNode("SQS", overview.queue_up)),
    renderConnector(overview.queue_up, isBusy),
    renderStage("handlers", "Handlers", overview.handlers.map((handler) => renderHandlerRow(handler, hasNewOrders))));
}
