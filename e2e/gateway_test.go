package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/e2e/harness"
	"github.com/jumun/jumun/internal/dev/stack/stacktest"
	"github.com/jumun/jumun/internal/order"
)

var tabletScreenshotPath = flag.String("tablet.screenshot", "", "save a PNG of the tablet page to this path")

// startGateway starts a gateway in front of the deployment, and returns its URL.
func (f fixture) startGateway(settings ...string) string {
	f.t.Helper()
	return stacktest.StartGateway(f.t,
		append(settings, "ORDER_API_URL="+f.API.URL, "ORDER_INTERNAL_API_URL="+f.InternalAPI.URL)...)
}

func TestGateway_ServesOrderToEveryRole(t *testing.T) {
	f := newSharedFixture(t)
	f = f.withAPI(&harness.Process{URL: f.startGateway()})
	o := f.placeAcceptedOrder(newCashCart())
	f.assignCourier(o)
	f.WaitUntilProcessed(t, o.Number)
	for _, actor := range []order.Actor{
		checkoutActor, deliveryActor, getCustomerActor(o), getShopActor(o), readerActor, supportActor,
	} {
		require.Equal(t, o.Number, f.requireStatus(http.StatusOK, newGetRequest(actor, o, "")).order.Number)
	}
	require.Equal(t, 1, f.requireStatus(http.StatusOK, newGetRequest(supportActor, o, "?version=1")).order.Version)
	f.requireStatus(http.StatusOK, newGetRequest(supportActor, o, "/events"))
	f.requireProblem(http.StatusForbidden, "forbidden", newGetRequest(dispatcherActor, o, ""))
}

func TestTablet_ShowsAndAcceptsOrdersThroughGateway(t *testing.T) {
	const markup = `<img src=x onerror="throw 1"><b>문 앞에</b> & "두세요"`
	f := newFixture(t, harness.Options{})
	f.StartAll(t)
	pageServer := httptest.NewServer(http.FileServer(http.Dir("../examples/tablet")))
	t.Cleanup(pageServer.Close)
	gatewayURL := f.startGateway("ORDER_GATEWAY_ORIGINS=" + pageServer.URL)
	details := newCashCart()
	details.Shop.ID = "분식/42"
	first := f.placeOrder(details)

	tab := openConsoleTab(t)
	tab.runActions(chromedp.EmulateViewport(1024, 768), chromedp.Navigate(pageServer.URL),
		chromedp.SendKeys(chromedp.CSS("#gateway"), gatewayURL))
	tab.evaluateScript(fmt.Sprintf("document.querySelector('#shop').value = %q", details.Shop.ID))
	tab.submitText("#token", "invalid")
	tab.waitForText("Disconnected")
	tab.evaluateScript("document.querySelector('#token').value = ''")
	tab.submitText("#token", strings.TrimSpace(f.MustRunOrderctl(t, "token", "shop", details.Shop.ID)))
	tab.waitForText("Live", first.Number)

	t.Log("a new order arrives, and is accepted")
	second := f.placeOrder(details)
	f.WaitUntilProcessed(t)
	tab.waitForText(second.Number)
	if *tabletScreenshotPath != "" {
		image, err := chromedp.Run(tab.ctx, chromedp.CaptureScreenshot())
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(*tabletScreenshotPath, image, 0o600))
	}
	// The page sends the displayed version as If-Match, so the click waits for the latest one.
	second = f.getOrder(second)
	tab.clickElement(fmt.Sprintf(`[data-number=%q][data-version="%d"] button`, second.Number, second.Version))
	tab.waitForText("accepted")
	require.EqualValues(t, "accepted", f.getOrder(second).Status)

	t.Log("after a reconnect, the page has the changes that it missed, and shows markup as text")
	f.InternalAPI.Kill(t)
	tab.waitForText("Reconnecting")
	f.applyTransitions(second, "dispatch", "complete")
	details.Fulfillment.Note, details.Lines[0].Name = markup, markup
	third := f.placeOrder(details)
	f.WaitUntilProcessed(t)
	f.startProcesses(f.InternalAPI)
	tab.waitForText("Live", third.Number, markup)
	require.Equal(t, first.Number+","+third.Number,
		tab.evaluateScript("[...document.querySelectorAll('article')].map(card => card.dataset.number)"))
	require.Equal(t, "0", tab.evaluateScript("document.querySelectorAll('main img, main b').length"))
}
