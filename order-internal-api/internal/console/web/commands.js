// The confirmation dialogs of the commands on an order.
import { sendCommand } from "./api.js";
import { countRemainingUnits } from "./details.js";
import { createElement, renderField, renderNotice, renderSelect, renderUserText, setChildren } from "./dom.js";
import { formatLabel, formatWon } from "./format.js";

const reasons = ["customer_request", "sold_out", "shop_closed", "too_busy", "undeliverable", "other"];
const reasonLabels = Object.fromEntries(reasons.map((reason) => [reason, formatLabel(reason)]));
const versionConflictMessage = "The order has changed. Go back, check it, and try again.";

const renderReasonField = () => renderField("Reason", renderSelect("reason", reasonLabels));

/**
 * Opens a modal dialog that calls submitForm with its FormData, and shows the error if that fails.
 * Resolves to {successMessage, order} after a success, or to null if the dialog is dismissed.
 */
function openDialog(order, { title, description, fields, submitLabel, submitClass, successMessage, submitForm }) {
  const errorContainer = createElement("div");
  const buttons = createElement("fieldset.buttons", {},
    createElement("button", { type: "button", click: () => dialog.close() }, "Go back"),
    createElement(`button.${submitClass}`, { type: "submit" }, submitLabel));
  let result = null;
  const handleSubmit = async (event) => {
    event.preventDefault();
    if (buttons.disabled) return;
    buttons.disabled = true;
    try {
      result = { successMessage, order: await submitForm(new FormData(event.target)) };
      dialog.close();
    } catch (error) {
      setChildren(errorContainer, renderNotice("error", error.status === 412 ? versionConflictMessage : error.message));
    }
    buttons.disabled = false;
  };
  const handleCancel = (event) => buttons.disabled && event.preventDefault();
  const dialog = createElement("dialog", { "aria-label": submitLabel, cancel: handleCancel },
    createElement("form.stack", { submit: handleSubmit },
      createElement("h2", {}, title, " ", createElement("span", {}, `${order.number}?`)),
      createElement("p", {}, description), fields, errorContainer, buttons));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(result);
  }));
}

export const openCancelDialog = (order) => openDialog(order, {
  title: "Cancel",
  description: `The paid part of the remaining ${formatWon(order.total - order.refunded)} is refunded, ` +
    "and the customer is notified. This cannot be undone.",
  fields: [
    renderReasonField(),
    renderField("Note (optional)", createElement("textarea", { name: "note", rows: 2, maxlength: 500 })),
  ],
  submitLabel: "Cancel the order", submitClass: "danger", successMessage: "The order was cancelled.",
  submitForm: (form) => sendCommand(order.number, "cancel", { reason: form.get("reason"), note: form.get("note") }),
});

/** Returns the request body of a refund. Throws unless form has either quantities or a valid amount. */
function buildRefundRequest(order, form) {
  const reason = form.get("reason");
  const lines = order.lines
    .map((_, index) => ({ index, quantity: Number(form.get(`line-${index}`)) }))
    .filter((line) => line.quantity > 0);
  const amount = form.get("amount").normalize("NFKC").replace(/[\s,원₩]/g, "");
  if ((lines.length > 0) === (amount !== "")) throw new Error("Give either quantities or an amount.");
  if (lines.length > 0) return { reason, lines };
  if (!/^\d+$/.test(amount)) throw new Error("The amount must be whole won, such as 4,500.");
  return { reason, amount: Number(amount) };
}

function renderQuantityField(order, line, index) {
  const refundableCount = countRemainingUnits(order, index);
  return createElement("label.quantity", {},
    createElement("span", {}, renderUserText(line.name), createElement("span.muted", {}, ` ${refundableCount} left`)),
    createElement("input", {
      name: `line-${index}`, type: "number", min: 0, max: refundableCount, placeholder: "0",
      disabled: refundableCount === 0,
    }));
}

export function openRefundDialog(order) {
  // The dialog uses one idempotency key, so resubmitting after a lost response cannot refund twice.
  const headers = {
    "Idempotency-Key": `console-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`,
    "If-Match": `"${order.version}"`,
  };
  return openDialog(order, {
    title: "Refund part of",
    description: `${formatWon(order.total - order.refunded)} is left. ` +
      "An item is refunded net of its share of the discounts. This cannot be undone.",
    fields: [
      order.lines.map((line, index) => renderQuantityField(order, line, index)),
      renderField("Or an amount in won",
        createElement("input", { name: "amount", inputmode: "numeric", autocomplete: "off" })),
      renderReasonField(),
    ],
    submitLabel: "Refund", submitClass: "danger", successMessage: "The refund was recorded.",
    submitForm: (form) => sendCommand(order.number, "refunds", buildRefundRequest(order, form), headers),
  });
}

export const openRepublishDialog = (order) => openDialog(order, {
  title: "Re-publish",
  description: "Its events are sent to the read model and the topic again. " +
    "No notification, payment or refund is repeated.",
  submitLabel: "Re-publish", submitClass: "primary", successMessage: "The events are queued for re-publishing.",
  submitForm: () => sendCommand(order.number, "republish"),
});
