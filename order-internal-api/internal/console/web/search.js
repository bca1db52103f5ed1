// The search page. Its state is the query in the URL fragment: by (the search type), q, the filters and the cursors.
import { fetchJson } from "./api.js";
import {
  createElement, renderEmptyState, renderField, renderNotice, renderSelect, renderUserText, setChildren,
} from "./dom.js";
import { formatDateTime, formatLabel, formatWon, koreanStatusLabels, renderStatusBadge } from "./format.js";

const searchTypeLabels = { number: "Order number", customer: "Customer id", shop: "Shop id" };
const placeholders = { number: "20270104-000012345", customer: "c-1001", shop: "s-42" };
const filterNames = ["status", "from", "to"];
const columnNames = ["Number", "Status", "Created", "Customer", "Shop", "Items"];
const statusLabels = Object.fromEntries(Object.entries(koreanStatusLabels)
  .map(([status, koreanLabel]) => [status, `${formatLabel(status)} ${koreanLabel}`]));

const buildSearchUrl = (query) => `#/orders?${new URLSearchParams(query)}`;

/** Renders a link to the orders of a customer or a shop. searchType is "customer" or "shop". */
export const renderSearchLink = (searchType, id, label = id) => id === ""
  ? createElement("span.muted", {}, "Erased")
  : createElement("a", { href: buildSearchUrl({ by: searchType, q: id }) }, renderUserText(label));

function renderSearchForm(query) {
  const typeSelect = renderSelect("by", searchTypeLabels, query.get("by"));
  const textInput = createElement("input",
    { name: "q", type: "search", value: query.get("q"), autocomplete: "off", spellcheck: "false" });
  const filterFields = createElement("fieldset", {},
    renderField("Status", renderSelect("status", { "": "Any", ...statusLabels }, query.get("status"))),
    renderField("From", createElement("input", { name: "from", type: "date", value: query.get("from") })),
    renderField("To", createElement("input", { name: "to", type: "date", value: query.get("to") })));
  const updateControls = () => {
    filterFields.disabled = typeSelect.value === "number";
    textInput.placeholder = placeholders[typeSelect.value];
    textInput.required = typeSelect.value !== "number";
  };
  const handleSubmit = (event) => {
    event.preventDefault();
    const parameters = [...new FormData(event.target)]
      .map(([name, value]) => [name, value.trim()])
      .filter(([, value]) => value);
    const orderNumber = typeSelect.value === "number" && textInput.value.trim();
    const targetUrl = /^\d{8}-?\d{9}$/.test(orderNumber) ? `#/orders/${orderNumber}` : buildSearchUrl(parameters);
    if (targetUrl === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = targetUrl;
  };
  updateControls();
  return createElement("form.card.search", { role: "search", submit: handleSubmit, change: updateControls },
    renderField("Search by", typeSelect), renderField("Number or id", textInput), filterFields,
    createElement("button.primary", {}, "Search"));
}

function buildApiPath(query) {
  const searchType = query.get("by");
  const searchText = query.get("q");
  if (!searchText) return "/v1/console/latest";
  if (searchType !== "customer" && searchType !== "shop") return `/v1/orders?numbers=${encodeURIComponent(searchText)}`;
  const parameters = new URLSearchParams([...query].filter(([name]) => filterNames.includes(name)));
  parameters.set("cursor", query.getAll("cursor").at(-1) ?? "");
  return `/v1/${searchType}s/${encodeURIComponent(searchText)}/orders?${parameters}`;
}

const renderOrderRow = (order) => createElement("tr", {},
  createElement("td.number", {}, createElement("a", { href: `#/orders/${order.number}` }, order.number)),
  createElement("td.status", {}, renderStatusBadge(order.status)),
  createElement("td.created", {}, formatDateTime(order.created_at)),
  createElement("td.customer", {}, renderSearchLink("customer", order.customer.id)),
  createElement("td.shop", {}, renderSearchLink("shop", order.shop.id, order.shop.name)),
  createElement("td.items", {}, renderUserText(order.lines[0].name),
    order.lines.length > 1 && createElement("span.muted", {}, ` +${order.lines.length - 1}`)),
  createElement("td.amount", {}, formatWon(order.total),
    order.refunded > 0 && createElement("small", {}, formatWon(-order.refunded))));

/** Renders the pagination links. The URL holds the cursors of all earlier pages, so "Newer" removes the last one. */
function renderPager(query, nextCursor) {
  const cursors = query.getAll("cursor");
  const otherParameters = [...query].filter(([name]) => name !== "cursor");
  const renderPageLink = (label, pageCursors) => createElement("a.button", {
    href: pageCursors && buildSearchUrl([...otherParameters, ...pageCursors.map((cursor) => ["cursor", cursor])]),
  }, label);
  return (cursors.length > 0 || Boolean(nextCursor)) && createElement("nav.pager", { "aria-label": "Pages of results" },
    renderPageLink("Newer", cursors.length > 0 && cursors.slice(0, -1)),
    createElement("span.muted", {}, `Page ${cursors.length + 1}`),
    renderPageLink("Older", nextCursor && [...cursors, nextCursor]));
}

function renderResults(query, page) {
  if (page.orders.length === 0) {
    return query.get("q")
      ? renderEmptyState("No orders match", "Ids are exact and case-sensitive. Try a wider period or any status.")
      : renderEmptyState("No orders yet",
        "Place one, or run ", createElement("code", {}, "orderctl load --rate 20"), ".");
  }
  return [
    createElement("h2", {}, query.get("q") ? "Results" : "Highest order numbers"),
    createElement("table.orders", {},
      createElement("thead", {}, createElement("tr", {},
        columnNames.map((name) => createElement("th", {}, name)), createElement("th.amount", {}, "Total"))),
      createElement("tbody", {}, page.orders.map(renderOrderRow))),
    renderPager(query, page.next_cursor),
  ];
}

/** Shows the search form and the results for query in main. */
export async function showSearch(main, signal, session, query) {
  document.title = "Orders · Jumun";
  const resultsCard = createElement("section.card", {}, createElement("p.muted", { role: "status" }, "Searching…"));
  setChildren(main,
    createElement("div.heading", {},
      createElement("h1", {}, "Orders"), createElement("span.muted", {}, `Times are in ${session.time_zone}`)),
    renderSearchForm(query), resultsCard);
  try {
    setChildren(resultsCard, renderResults(query, await fetchJson(buildApiPath(query), signal)));
  } catch (error) {
    setChildren(resultsCard, renderNotice("error", error.message));
  }
}
