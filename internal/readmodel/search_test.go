package readmodel_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestSearch_ExaminesOnlyMatches(t *testing.T) {
	t.Parallel()
	requireSearchUsesIndexes(t, openModel(t))
}

func requireSearchUsesIndexes(t *testing.T, model *readmodel.Model) {
	t.Helper()
	var orders []*order.Order
	for i := range 20 {
		value := "value-" + strconv.Itoa(i/2)
		withExternalID := func(details *order.Details, _ *time.Time) { details.ExternalID = value }
		orders = append(orders, fixture.NewOrder(8000+i, withExternalID, fixture.WithCardPayment(value)))
	}
	fixture.Write(t, model, orders...)
	for _, field := range []readmodel.SearchField{readmodel.ByExternalID, readmodel.ByPaymentKey} {
		found, err := model.Search(t.Context(), fixture.Support, field, "value-3")
		require.NoError(t, err)
		require.Len(t, found, 2)
		require.Equal(t, []string{orders[7].Number.String(), orders[6].Number.String()},
			[]string{found[0].Number, found[1].Number})
		match := bson.D{{Key: "$match", Value: bson.M{field.GetPath(): "value-3"}}}
		require.Equal(t, queryStats{KeyCount: 2, DocumentCount: 2},
			explainPipeline(t, model, field.GetIndex(), []bson.D{match}))
	}
}
