import { createElement } from "./dom.js";

export const koreanStatusLabels = {
  pending: "결제 중", scheduled: "예약", placed: "접수 대기", accepted: "조리 중", ready: "준비 완료",
  dispatched: "배달 중", completed: "완료", cancelled: "취소", failed: "실패",
};

let dateTimeFormat;

/** Sets the time zone of formatDateTime and formatTime: the business zone, regardless of the browser's. */
export function setTimeZone(timeZone) {
  dateTimeFormat = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
}

export const formatDateTime = (timestamp) => dateTimeFormat.format(new Date(timestamp));
export const formatTime = (timestamp) => formatDateTime(timestamp).slice(-8);
export const formatNumber = (value) =>
  value.toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0 });
export const formatWon = (amount) => `${amount < 0 ? "−" : ""}${formatNumber(Math.abs(amount))}원`;

export function formatDuration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${formatNumber(seconds)} s`;
  return seconds < 7200 ? `${formatNumber(seconds / 60)} min` : `${formatNumber(seconds / 3600)} h`;
}

/** Converts a code such as "order.receipt_issued" to a label such as "Receipt issued". */
export function formatLabel(code) {
  const text = code.replace(/^order\./, "").replaceAll("_", " ").toLowerCase();
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const renderStatusBadge = (status) => createElement(`span.badge.${status}`, {},
  formatLabel(status), " ", createElement("span", { lang: "ko" }, koreanStatusLabels[status]));
