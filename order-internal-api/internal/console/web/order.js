// The page of one order.
import { fetchJson, startPolling } from "./api.js";
import { openCancelDialog, openRefundDialog, openRepublishDialog } from "./commands.js";
import {
  renderFulfillmentCard, renderLinesCard, renderPaymentsCard, renderReceiptCard, renderTimelineCard, renderTrackingCard,
} from "./details.js";
import { createElement, renderEmptyState, renderNotice, renderUserText, setChildren } from "./dom.js";
import { formatDateTime, formatLabel, renderStatusBadge } from "./format.js";

const pollIntervalMillis = 3000;

const isTerminated = (order) => order.status === "cancelled" || order.status === "failed";
const isRefundable = (order) =>
  ["accepted", "ready", "dispatched", "completed"].includes(order.status) && order.refunded < order.total;

/** Returns a label for the order's shard, which is its sequence modulo the shard count on its date. */
function formatShard(orderNumber, layouts) {
  const [date, sequence] = orderNumber.split("-");
  const layout = layouts.findLast(({ from }) => from.replaceAll("-", "") <= date);
  return layout ? `Shard ${Number(sequence) % layout.shards} of ${layout.shards}` : "Shard unknown";
}

function renderTermination(order) {
  const termination = order.cancellation ?? order.failure;
  return termination && createElement("p.notice.warning", {},
    createElement("strong", {}, `${formatLabel(termination.reason)}. `),
    renderUserText(termination.message),
    termination.note && createElement("span.note", {}, "Note: ", renderUserText(termination.note)));
}

const renderNotFound = () => createElement("div.card", {}, renderEmptyState("No such order",
  "Check the number. A new order shows here as soon as it reaches the read model."));

/** Shows the order in main, and refreshes it until signal aborts. */
export function showOrder(main, signal, session, orderNumber) {
  document.title = `${orderNumber} · Jumun`;
  const path = `/v1/orders/${encodeURIComponent(orderNumber)}`;
  const title = createElement("h1", {}, orderNumber);
  const subtitle = createElement("p.muted", {}, "Loading…");
  const buttonContainer = createElement("div.buttons");
  const successContainer = createElement("div");
  const errorContainer = createElement("div");
  const cardContainer = createElement("div.stack");
  const trackingContainer = createElement("div");
  let order = null;
  let layouts = [];

  const renderCommandButton = (id, label, openDialog) => createElement("button", {
    type: "button", id,
    click: async () => {
      const result = await openDialog(order);
      if (!result) return;
      setChildren(successContainer, renderNotice("success", result.successMessage));
      if (result.order) updateOrder(result.order);
    },
  }, label);
  const buttons = {
    republish: renderCommandButton("republish", "Re-publish", openRepublishDialog),
    refund: renderCommandButton("refund", "Refund…", openRefundDialog),
    cancel: renderCommandButton("cancel", "Cancel…", openCancelDialog),
  };
  const updateSubtitle = () => order && setChildren(subtitle, [
    `${formatDateTime(order.created_at)} ${session.time_zone}`, `Version ${order.version}`,
    formatShard(order.number, layouts),
  ].join(" · "));

  // Ignores a version that is not newer than the displayed one: the read model may lag a command's response.
  function updateOrder(receivedOrder) {
    if (order && receivedOrder.version <= order.version) return;
    if (!order && session.role === "support") setChildren(buttonContainer, Object.values(buttons));
    order = receivedOrder;
    buttons.cancel.disabled = isTerminated(order);
    buttons.refund.disabled = !isRefundable(order);
    setChildren(title, order.number, " ", renderStatusBadge(order.status));
    updateSubtitle();
    setChildren(cardContainer, renderTermination(order), createElement("div.columns", {},
      createElement("div.stack", {}, renderLinesCard(order), renderPaymentsCard(order), renderReceiptCard(order)),
      createElement("div.stack", {}, renderFulfillmentCard(order), trackingContainer, renderTimelineCard(order))));
  }

  setChildren(main,
    createElement("div.heading", {}, createElement("div", {}, title, subtitle), buttonContainer),
    successContainer, errorContainer, cardContainer);
  fetchJson("/v1/console/overview", signal).then((overview) => {
    layouts = overview.layouts;
    updateSubtitle();
  }, () => {}); // If no processor responds, the page shows "Shard unknown".

  startPolling(signal, pollIntervalMillis, async () => {
    try {
      // Load the order first, because the tracking request waits for the providers.
      if (!order) updateOrder(await fetchJson(path, signal));
      const tracking = await fetchJson(`${path}/tracking`, signal);
      updateOrder(tracking.order);
      setChildren(trackingContainer, renderTrackingCard(tracking));
      setChildren(errorContainer);
    } catch (error) {
      if (!order) setChildren(subtitle);
      const errorElement = error.status === 404 && !order ? renderNotFound() : renderNotice("error", error.message);
      if (errorElement.textContent !== errorContainer.textContent) setChildren(errorContainer, errorElement);
    }
  });
}
