// Order data reaches the page only through textContent, so text from customers is never parsed as HTML.
import { followOrders, ResponseError } from "./order_stream.js";

const ENDED_STATUSES = ["completed", "cancelled", "failed"];
const COMMAND_TIMEOUT_MS = 15_000;

const orderList = document.querySelector("main");
// cards maps the number of each open order to its element and the displayed order.
const cards = new Map();
// session is the current connection's gateway URL, token and AbortController. The token is never stored.
let session;

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const getValue = (id) => document.getElementById(id).value.trim();
  connectShop(getValue("gateway").replace(/\/+$/, ""), getValue("shop"), getValue("token"));
});

async function connectShop(gatewayURL, shopID, token) {
  session?.controller.abort();
  session = { gatewayURL, token, controller: new AbortController() };
  const { signal } = session.controller;
  retainCards(new Set());
  showConnection("Connecting…");
  try {
    await followOrders({
      url: `${gatewayURL}/v1/shops/${encodeURIComponent(shopID)}/orders/stream`,
      token,
      signal,
      onOrder: showOrder,
      onReady(numbers) {
        retainCards(numbers);
        showConnection("Live");
      },
      onDisconnect: () => showConnection(`Reconnecting… The gateway must be up and allow ${location.origin}.`),
    });
  } catch (error) {
    if (!signal.aborted) showConnection(`Disconnected: ${error.message}`);
  }
}

function showConnection(text) {
  document.getElementById("connection").textContent = text;
}

// retainCards removes the card of every order that is not in the set numbers.
function retainCards(numbers) {
  for (const number of cards.keys()) {
    if (!numbers.has(number)) removeCard(number);
  }
}

function removeCard(number) {
  cards.get(number)?.element.remove();
  cards.delete(number);
}

// createCard inserts a card in the order of creation, oldest first.
function createCard(order) {
  const element = document.querySelector("template").content.firstElementChild.cloneNode(true);
  const card = { element, order };
  element.dataset.number = order.number;
  element.querySelector("button").addEventListener("click", () => acceptOrder(card));
  const createdAt = Date.parse(order.created_at);
  const isNewer = (other) => Date.parse(cards.get(other.dataset.number).order.created_at) > createdAt;
  orderList.insertBefore(element, [...orderList.children].find(isNewer) ?? null);
  cards.set(order.number, card);
  return card;
}

// showOrder adds, updates or removes the order's card. It ignores a version older than the displayed one.
function showOrder(order) {
  if (ENDED_STATUSES.includes(order.status)) return removeCard(order.number);
  const card = cards.get(order.number) ?? createCard(order);
  if (order.version < card.order.version) return;
  card.order = order;
  const { element } = card;
  const time = new Date(order.created_at).toLocaleTimeString([], { timeStyle: "short" });
  const textBySelector = {
    h2: order.pickup_code,
    ".status": order.status,
    ".summary": `${time} · ${order.fulfillment.type} · ${order.number}`,
    ".address": order.fulfillment.address,
    ".note": order.fulfillment.note,
    ".total": `${order.total.toLocaleString("ko-KR")}원`,
  };
  for (const [selector, text] of Object.entries(textBySelector)) {
    element.querySelector(selector).textContent = text ?? "";
  }
  element.querySelector("ul").replaceChildren(...order.lines.map((_, index) => createLineItem(order, index)));
  element.querySelector("button").hidden = order.status !== "placed";
  if (order.status !== "placed") element.querySelector(".error").textContent = "";
  Object.assign(element.dataset, { status: order.status, version: order.version });
}

function createLineItem(order, index) {
  const line = order.lines[index];
  const substitutions = (order.substitutions ?? []).filter((substitution) => substitution.index === index);
  const refunded = order.refunds.flatMap((refund) => refund.lines ?? []).filter((units) => units.index === index);
  const item = document.createElement("li");
  item.textContent = [
    `${line.name} × ${line.quantity}`,
    ...(line.options ?? []).map((option) => (option.quantity > 1 ? `${option.name} × ${option.quantity}` : option.name)),
    ...substitutions.map((substitution) => `${substitution.quantity} replaced`),
    ...refunded.map((units) => `${units.quantity} refunded`),
    line.note,
  ].filter(Boolean).join(" · ");
  return item;
}

// acceptOrder accepts the displayed version, so that it fails if the customer has just revised the order. Repeating it
// is safe. The stream delivers the result.
async function acceptOrder({ element, order }) {
  const button = element.querySelector("button");
  const errorText = element.querySelector(".error");
  button.disabled = true;
  errorText.textContent = "";
  try {
    const response = await fetch(`${session.gatewayURL}/v1/orders/${order.number}/accept`, {
      method: "POST",
      headers: { Authorization: `Bearer ${session.token}`, "If-Match": `"${order.version}"` },
      signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS),
    });
    if (!response.ok) throw await ResponseError.readResponse(response);
  } catch (error) {
    errorText.textContent = `Accepting failed: ${error.message}`;
  } finally {
    button.disabled = false;
  }
}
