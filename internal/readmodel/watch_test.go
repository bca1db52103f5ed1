package readmodel_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/jumun/jumun/internal/readmodel"
	fixture "github.com/jumun/jumun/internal/readmodel/readmodeltest"
)

func TestListOpenVersions_RestoresMissingIndex(t *testing.T) {
	t.Parallel()
	model, placed := openModel(t), fixture.NewOrder(1)
	require.NoError(t, model.CreateMarker(t.Context(), readmodel.NewMarker("test", 1)))
	fixture.Write(t, model, placed)
	require.NoError(t, model.GetCollection().Indexes().DropOne(t.Context(), "shop_open"))

	versions, err := readmodel.NewReader(model).ListOpenVersions(t.Context(), shop, shop)
	require.NoError(t, err)
	require.Equal(t, []readmodel.OrderVersion{{Number: placed.Number, Version: placed.Version}}, versions)
}
