// The cards of the order page. A function returns a falsy value if the order has nothing for its card.
import { createElement, renderCard, renderProperties, renderUserText } from "./dom.js";
import { formatDateTime, formatLabel, formatTime, formatWon } from "./format.js";
import { renderSearchLink } from "./search.js";

const purposeLabels = { income_deduction: "Income deduction 소득공제", business_expense: "Business expense 지출증빙" };
const refundSeverities = { pending: "warning", manual: "warning", settled: "success", refused: "error" };

const sumBy = (items, getValue) => items.reduce((total, item) => total + getValue(item), 0);
const getOptionTotal = (option) => option.price * (option.quantity ?? 1);
const getLineTotal = (line) => (line.unit_price + sumBy(line.options, getOptionTotal)) * line.quantity;
const renderAmount = (amount) => createElement("span.amount", {}, formatWon(amount));

const countUnits = (entries, lineIndex) => sumBy(entries, (entry) => entry.index === lineIndex ? entry.quantity : 0);
const countRefundedUnits = (order, lineIndex) =>
  countUnits(order.refunds.flatMap((refund) => refund.lines ?? []), lineIndex);
const countReplacedUnits = (order, lineIndex) => countUnits(order.substitutions ?? [], lineIndex);
export const countRemainingUnits = (order, lineIndex) =>
  order.lines[lineIndex].quantity - countRefundedUnits(order, lineIndex) - countReplacedUnits(order, lineIndex);
/** Reports whether the line was appended by a substitution, and so is not a part of the order's total. */
const isSubstitute = (order, lineIndex) =>
  (order.substitutions ?? []).some((substitution) => substitution.substitute_index === lineIndex);

const renderOption = (option) => createElement("small", {},
  renderUserText(option.name), option.quantity > 1 && ` × ${option.quantity}`,
  ` ${option.price < 0 ? "" : "+"}${formatWon(getOptionTotal(option))}`);

function renderLineRow(order, line, index) {
  const renderCountBadge = (count, label) => count > 0 && createElement("span.badge.warning", {}, `${count} ${label}`);
  return createElement("li", {},
    createElement("div", {},
      createElement("strong", {}, renderUserText(line.name)), ` × ${line.quantity} `,
      isSubstitute(order, index) && createElement("span.badge", {}, "Substitute"),
      renderCountBadge(countRefundedUnits(order, index), "refunded"),
      renderCountBadge(countReplacedUnits(order, index), "replaced"),
      line.options.map(renderOption)),
    renderAmount(getLineTotal(line)));
}

export const renderLinesCard = (order) => renderCard("Items",
  createElement("ul.rows", {}, order.lines.map((line, index) => renderLineRow(order, line, index))),
  createElement("div.totals", {}, renderProperties(
    [
      order.substitutions ? "Subtotal as ordered" : "Subtotal",
      formatWon(sumBy(order.lines.filter((_, index) => !isSubstitute(order, index)), getLineTotal)),
    ],
    ["Fee", order.fulfillment.fee && formatWon(order.fulfillment.fee)],
    ...(order.fees ?? []).map((fee) => [renderUserText(fee.name), formatWon(fee.amount)]),
    ...(order.discounts ?? []).map((discount) => [renderUserText(discount.name), formatWon(-discount.amount)]),
    order.coupon && [["Coupon ", renderUserText(order.coupon.code)], formatWon(-order.coupon.amount)],
    ["Total", formatWon(order.total), "total"],
    ["Refunded", order.refunded && formatWon(-order.refunded)],
    ["Left", order.refunded && formatWon(order.total - order.refunded), "total"])));

function renderRefundRow(refund) {
  const splitLabels = Object.entries(refund.split)
    .filter(([, amount]) => amount)
    .map(([source, amount]) => `${formatLabel(source)} ${formatWon(amount)}`);
  return createElement("li", {},
    createElement("div", {},
      createElement("strong", {}, `Refund: ${formatLabel(refund.reason).toLowerCase()} `),
      createElement(`span.badge.${refundSeverities[refund.status]}`, {}, formatLabel(refund.status)),
      createElement("small", {}, [formatDateTime(refund.at), ...splitLabels].join(" · "))),
    renderAmount(-refund.amount));
}

const renderPaymentRow = (payment) => createElement("li", {},
  createElement("div", {},
    createElement("strong", {}, formatLabel(payment.method)),
    payment.payment_key && createElement("small", {}, renderUserText(payment.payment_key))),
  renderAmount(payment.amount));

export const renderPaymentsCard = (order) => renderCard("Payments and refunds",
  createElement("ul.rows", {}, order.payments.map(renderPaymentRow), order.refunds.map(renderRefundRow)),
  order.prepaid && createElement("div.totals", {}, renderProperties(
    ["Charged by the gateway", formatWon(order.prepaid.charged)],
    ["Returned by the gateway", order.prepaid.returned && formatWon(-order.prepaid.returned)],
    ["Points spent", order.prepaid.points_spent && formatWon(order.prepaid.points_spent)],
    ["Coupon", order.coupon && (order.prepaid.coupon_spent ? "Spent" : "Not spent")])));

export const renderReceiptCard = ({ cash_receipt: receipt }) => receipt && renderCard("Cash receipt",
  renderProperties(
    ["Purpose", purposeLabels[receipt.purpose]],
    [formatLabel(receipt.identity.kind), `${receipt.identity.number}${receipt.self_issued ? " (self-issued)" : ""}`],
    ["Rejected", receipt.failure && createElement("span.badge.error", {}, receipt.failure)],
    ["State", receipt.entries.length === 0 && "Not issued"],
    ...receipt.entries.map((entry) =>
      [entry.amount < 0 ? "Cancelled" : "Issued", `${formatWon(entry.amount)} (VAT ${formatWon(entry.vat)})`])));

export const renderFulfillmentCard = ({ customer, shop, fulfillment, prep_minutes: prepMinutes }) =>
  renderCard(formatLabel(fulfillment.type), renderProperties(
    ["Customer", renderSearchLink("customer", customer.id)],
    ["Phone", customer.phone],
    ["Shop", [
      renderSearchLink("shop", shop.id, shop.name), " ", createElement("span.muted", {}, renderUserText(shop.id)),
    ]],
    ["Scheduled for", fulfillment.scheduled_for && formatDateTime(fulfillment.scheduled_for)],
    ["Address", renderUserText(fulfillment.address)],
    ["Note", renderUserText(fulfillment.note)],
    ["Preparation", prepMinutes && `${prepMinutes} min`]));

export function renderTrackingCard({ delivery, payment, unavailable }) {
  const renderUnavailableBadge = (provider) =>
    unavailable.includes(provider) && createElement("span.badge.warning", {}, "Unavailable");
  return Boolean(delivery || payment || unavailable.length) && renderCard("Provider status", renderProperties(
    ["Delivery", renderUnavailableBadge("delivery") || (delivery && formatLabel(delivery.status))],
    ["Expected", delivery?.eta && formatDateTime(delivery.eta)],
    ["Gateway", renderUnavailableBadge("payment") || (payment && formatLabel(payment.status))],
    ["Balance", payment?.amount && formatWon(payment.balance)]));
}

/** Renders one event. Its date is omitted if it equals orderDate. */
function renderEventRow(event, orderDate) {
  const attributes = [
    `v${event.version}`, `${event.actor.role} ${event.actor.id ?? ""}`,
    event.reason && formatLabel(event.reason), event.code,
  ];
  const dateTime = formatDateTime(event.at);
  return createElement("li", {},
    createElement("div", {},
      createElement("strong", {}, formatLabel(event.type)), event.amount != null && ` ${formatWon(event.amount)}`,
      createElement("small", {}, attributes.filter(Boolean).join(" · "))),
    createElement("time.muted", { datetime: event.at },
      dateTime.startsWith(orderDate) ? formatTime(event.at) : dateTime));
}

export function renderTimelineCard(order) {
  const orderDate = formatDateTime(order.created_at).slice(0, 10);
  return renderCard("Timeline",
    createElement("ol.timeline", {}, order.timeline.map((event) => renderEventRow(event, orderDate))));
}
