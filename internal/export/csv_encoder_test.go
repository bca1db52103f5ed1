package export

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestEscapeText_ProtectsConvertibleText(t *testing.T) {
	for _, text := range []string{
		"01023456789", "12345678901234567890", "1E5", "3-4", "1/2", "12:30", "5%", "(100)", "₩1,000", "MAR1", "1 pm",
		"3월 4일", "true", "#N/A", "'quoted",
	} {
		require.Equal(t, "'"+text, escapeText(text))
	}
	for _, text := range []string{"", "s-42", "골목분식 2호점", "a=b", "May", "떡볶이 × 2", "a; b"} {
		require.Equal(t, text, escapeText(text))
	}
}

// generateHostileText returns a random concatenation of formula characters, separators and invisible characters.
func generateHostileText(random *rand.Rand) string {
	fragments := []string{
		"=", "+", "-", "@", "＝", "＋", "－", "＠", "\t", "\r", "\n", " ", "\u00a0", "\u3000", "\u200b", "\ufeff",
		`"`, "'", ",", ";", "SUM(A1)", "1", "김밥",
	}
	var text strings.Builder
	for range random.IntN(6) {
		text.WriteString(fragments[random.IntN(len(fragments))])
	}
	return text.String()
}

func generateHostileOrder(random *rand.Rand) *order.Order {
	o := readmodeltest.NewOrder(1, readmodeltest.WithCardPayment(generateHostileText(random)))
	o.Metadata = []order.MetadataEntry{{Key: generateHostileText(random), Value: generateHostileText(random)}}
	o.Fulfillment.Location = &order.Location{Latitude: 180*random.Float64() - 90}
	for _, field := range []*string{
		&o.ExternalID, &o.Shop.ID, &o.Shop.Name, &o.Lines[0].Name, &o.Lines[1].Name, &o.Customer.ID, &o.Customer.Phone,
		&o.Fulfillment.Address, &o.Fulfillment.Note, &o.CancelNote,
	} {
		*field = generateHostileText(random)
	}
	return o
}

func TestCSVEncoder_NoCellIsAFormula(t *testing.T) {
	random, encoder := rand.New(rand.NewPCG(16, 3)), newCSVEncoder(time.UTC, true)
	for range 2000 {
		var buffer bytes.Buffer
		require.NoError(t, encoder.encodeRow(&buffer, generateHostileOrder(random), nil))
		record := buffer.String()
		records, err := csv.NewReader(&buffer).ReadAll()
		require.NoError(t, err)
		require.Len(t, records, 1)
		require.Len(t, records[0], len(encoder.columns))

		// A spreadsheet that expects semicolons or tabs ignores the quotes of all cells but the first.
		foreignCells := strings.FieldsFunc(record, func(r rune) bool { return strings.ContainsRune(";\t\r\n", r) })
		for _, cell := range append(records[0], foreignCells...) {
			visibleText := strings.TrimLeft(cell, "\" \t\r\n\u00a0\u3000\u200b\ufeff")
			require.NotZero(t, strings.IndexAny(visibleText, "=+-@＝＋－＠"), "cell %q of record %q", cell, record)
		}
	}
}
