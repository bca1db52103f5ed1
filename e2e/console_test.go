package e2e

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/api"
	"github.com/jumun/jumun/api/orderapi"
	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/polltest"
)

// consoleTab is a tab of headless Chromium. A script's exception, or anything that the content security policy
// blocks, fails the test.
type consoleTab struct {
	t   *testing.T
	ctx context.Context
}

func openConsoleTab(t *testing.T) consoleTab {
	t.Helper()
	flags := []chromedp.ExecAllocatorOption{chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync",
	} {
		flags = append(flags, chromedp.Flag(flag, true))
	}
	ctx, closeBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), flags...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, scriptErrors := chromedp.Console(ctx), make(chan []string)
	go func() {
		var seen []string
		for message, err := range messages {
			if err != nil {
				break
			}
			if message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				seen = append(seen, message.Text)
			}
		}
		scriptErrors <- seen
	}()
	t.Cleanup(func() {
		closeTab()
		closeBrowser()
		require.Empty(t, <-scriptErrors)
	})
	return consoleTab{t, ctx}
}

func (tab consoleTab) runActions(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, polltest.WaitTimeout)
	defer cancel()
	require.NoError(tab.t, chromedp.Do(ctx, steps...))
}

func (tab consoleTab) evaluateScript(expression string) string {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(tab.t, err)
	return value
}

// waitForText waits until the page contains all texts, and checks that it has no horizontal overflow.
func (tab consoleTab) waitForText(texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		polltest.WaitUntil(tab.t, "the page to show "+text, func() bool {
			return strings.Contains(tab.evaluateScript("document.body.innerText"), text)
		})
	}
	require.Equal(tab.t, "0",
		tab.evaluateScript("document.documentElement.scrollWidth - document.documentElement.clientWidth"))
}

func (tab consoleTab) clickElement(selector string) {
	tab.t.Helper()
	tab.runActions(chromedp.Click(chromedp.CSS(selector)))
}

func (tab consoleTab) submitText(selector, text string) {
	tab.t.Helper()
	tab.runActions(chromedp.SendKeys(chromedp.CSS(selector), text+kb.Enter))
}

func checkFullOrderPages(f fixture, tab consoleTab, consoleURL string) {
	openOrder := func(o api.Order) {
		f.WaitUntilProcessed(f.t, o.Number)
		tab.evaluateScript(fmt.Sprintf("location.href = %q", consoleURL+"#/orders/"+o.Number))
	}
	o := f.placeAcceptedOrder(newFullCart(f.t))
	openOrder(f.applyChange(supportActor, o, "substitute", fullOrderSubstitution))
	tab.waitForText("치즈 추가 × 2 +3,000원", "어묵 빼기 −1,000원", "22,000원", "Substitute", "1 replaced",
		"32,000원", "포장비", "떡볶이 할인", "−2,000원", "28,500원", "24,900원")
	openOrder(f.placeOrder(newScheduledCart()))
	tab.waitForText("Scheduled 예약", "Scheduled for")
}

func TestConsole_SupportsStaffWorkflows(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="throw 1"><b>문 앞에</b> & "두세요"`
	d := harness.Start(t, harness.Options{})
	example, err := os.ReadFile("../examples/order.json")
	require.NoError(t, err)
	var details orderapi.CreateOrderRequest
	require.NoError(t, json.Unmarshal(example, &details))
	details.Fulfillment.Note, details.Lines[0].Name, details.Shop.Name = markup, markup, "<b>분식</b>"
	var number string
	for i := range 21 {
		placed, err := d.As(order.RoleCheckout, "checkout").PlaceOrder(t.Context(), strconv.Itoa(i), details)
		require.NoError(t, err)
		number = placed.Number
	}
	support := d.As(order.RoleSupport, "staff-7")
	_, err = support.AcceptOrder(t.Context(), number, 15)
	require.NoError(t, err)
	d.WaitUntilProcessed(t)
	token := func(role string) string { return strings.TrimSpace(d.MustRunOrderctl(t, "token", role, "staff-7")) }
	console, tab := d.InternalAPI.URL+"/console", openConsoleTab(t)

	t.Log("only staff can sign in, and the token is removed from the URL")
	tab.runActions(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(console))
	tab.submitText("[name=token]", "Bearer "+token("customer"))
	tab.waitForText("needs a support or reader token")
	supportToken := token("support")
	tab.runActions(chromedp.Navigate("about:blank"), chromedp.Navigate(console+"#token="+supportToken))
	tab.waitForText("staff-7", "Everything is up", "Shard 1", "MongoDB")
	require.Equal(t, console+"#/", tab.evaluateScript("location.href"))

	t.Log("search paginates, filters and reports invalid input")
	tab.clickElement("[data-page=orders]")
	tab.waitForText(markup)
	tab.runActions(chromedp.SendKeys(chromedp.CSS("[name=by]"), "C"))
	tab.submitText("[name=q]", " c-1001 ")
	tab.waitForText("Page 1")
	require.Equal(t, "20", tab.evaluateScript("document.querySelectorAll('tbody tr').length"))
	tab.clickElement(".pager a:last-child")
	tab.waitForText("Page 2")
	require.Equal(t, "1", tab.evaluateScript("document.querySelectorAll('tbody tr').length"))
	tab.runActions(chromedp.SendKeys(chromedp.CSS("[name=status]"), "Fail"))
	tab.clickElement(".search button")
	tab.waitForText("No orders match")
	tab.clickElement("[data-page=orders]")
	tab.waitForText(markup)
	tab.submitText("[name=q]", "12345")
	tab.waitForText("an order number looks like")

	t.Log("on a narrow viewport, an order's user input is escaped")
	tab.runActions(chromedp.EmulateViewport(360, 740))
	tab.clickElement("[data-page=orders]")
	tab.waitForText(markup)
	tab.submitText("[name=q]", strings.ReplaceAll(number, "-", ""))
	shards := int64(len(d.Shards))
	tab.waitForText("Timeline", markup, "21,500원",
		fmt.Sprintf("Shard %d of %d", harness.ParseNumber(t, number)%1_000_000_000%shards, shards))
	require.Equal(t, "0", tab.evaluateScript("document.querySelectorAll('main img, main b').length"))
	stored, err := support.GetOrder(t.Context(), number)
	require.NoError(t, err)
	tab.waitForText(stored.CreatedAt.Add(9 * time.Hour).Format(time.DateTime))

	t.Log("commands require confirmation")
	tab.clickElement("#cancel")
	tab.waitForText("This cannot be undone")
	tab.clickElement("dialog button[type=button]")
	tab.runActions(chromedp.WaitNotPresent(chromedp.CSS("dialog")))
	tab.clickElement("#refund")
	tab.submitText("[name=amount]", "1,500원")
	tab.waitForText("The refund was recorded", "−1,500원")
	tab.clickElement("#republish")
	tab.clickElement("dialog button[type=submit]")
	tab.waitForText("queued for re-publishing")
	tab.clickElement("#cancel")
	tab.runActions(chromedp.SendKeys(chromedp.CSS("[name=note]"), "<b>by phone</b>"))
	tab.clickElement("dialog button[type=submit]")
	tab.waitForText("The order was cancelled", "Note: <b>by phone</b>")
	stored, err = support.GetOrder(t.Context(), number)
	require.NoError(t, err)
	require.Equal(t, api.StatusCancelled, stored.Status)
	require.Equal(t, api.Won(1500), stored.Refunds[0].Amount)
	require.Equal(t, api.Actor{Role: "support", ID: "staff-7"}, stored.Timeline[2].Actor)

	t.Log("fees, discounts, option quantities, a substitute and a scheduled order are shown")
	checkFullOrderPages(fixture{d, t, d.API}, tab, console)

	t.Log("search needs neither order-api nor a processor")
	d.WaitUntilProcessed(t)
	d.API.Stop(t)
	d.Processor.Stop(t)
	tab.clickElement("[data-page=overview]")
	tab.waitForText("ORDER_PROCESSOR_URL) did not respond")
	tab.clickElement("[data-page=orders]")
	tab.submitText("[name=q]", number)
	tab.waitForText("Shard unknown", "Note: <b>by phone</b>")
	tab.clickElement("#republish")
	tab.clickElement("dialog button[type=submit]")
	tab.waitForText("ORDER_API_URL) did not respond")
	tab.runActions(chromedp.KeyEvent(kb.Escape), chromedp.WaitNotPresent(chromedp.CSS("dialog")))

	tab.clickElement("#sign-out")
	tab.waitForText("Paste a support token")
	require.Equal(t, "0", tab.evaluateScript("sessionStorage.length"))
	require.NotContains(t, d.ReadLogs(t), supportToken)
}
