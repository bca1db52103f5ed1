package generator

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/jumun/jumun/e2e/harness"
)

// versionedOrders are recorded at every version. Together they have every event type.
var versionedOrders = []string{
	"ready", "cancelled", "failed-declined", "refund-settled", "refund-cash", "refund-only-line",
	"receipt-cancelled", "parked-refund", "parked-late-receipt",
}

// recordedResponse is the body of a 200 response to a GET by the role support.
type recordedResponse struct {
	Path string         `json:"path"`
	Body jsontext.Value `json:"body"`
}

func (g *generator) recordResponse(service *harness.Process, path string) recordedResponse {
	return recordedResponse{path, g.sendRequest("support", http.MethodGet, service.URL+path, "", "")}
}

// dumpResponses omits the documents that lag their orders, because a migration may bring those up to date.
func (g *generator) dumpResponses() {
	var current, versions, documents []recordedResponse
	for _, named := range g.orders {
		path := "/v1/orders/" + named.Number
		response := g.recordResponse(g.API, path)
		current = append(current, response, g.recordResponse(g.API, path+"/events"))
		if slices.Contains(versionedOrders, named.Name) {
			for index := range g.decodeFields(response.Body).Version {
				versions = append(versions, g.recordResponse(g.API, fmt.Sprint(path, "?version=", index+1)))
			}
		}
		const query = "SELECT COUNT(*) FROM outbox WHERE handler = 'readmodel' AND number = ?"
		if g.Count(g.t, query, harness.Number(g.t, named.Number)) == 0 {
			documents = append(documents, g.recordResponse(g.InternalAPI, path))
		}
	}
	writeJSONLines(g, "responses_order_api.jsonl", current)
	writeJSONLines(g, "responses_versions.jsonl", versions)
	writeJSONLines(g, "responses_internal_api.jsonl", documents)

	numbers := strings.Join([]string{g.findNumber("placed"), g.findNumber("accepted")}, ",")
	writeJSONLines(g, "responses_lists.jsonl", slices.Concat(
		g.recordPages("/v1/shops/"+listedShopID+"/orders?limit=6"),
		g.recordPages("/v1/shops/"+listedShopID+"/orders?limit=1&status=accepted&from=2025-03-14&to=2025-03-14"),
		g.recordPages("/v1/customers/c-2/orders?limit=2"),
		g.recordPages("/v1/orders?numbers="+numbers),
	))
}

func (g *generator) recordPages(path string) []recordedResponse {
	pages := []recordedResponse{g.recordResponse(g.InternalAPI, path)}
	for {
		cursor := g.decodeFields(pages[len(pages)-1].Body).NextCursor
		if cursor == "" {
			return pages
		}
		pages = append(pages, g.recordResponse(g.InternalAPI, path+"&cursor="+cursor))
	}
}
