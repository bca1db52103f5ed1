package handler

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/samber/lo"

	"github.com/jumun/jumun/api/internalapi"
	"github.com/jumun/jumun/internal/httpserver"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/readmodel"
	"github.com/jumun/jumun/sharding/ordernum"
)

// maxSalesDays is the longest period of one request.
const maxSalesDays = 366

// GetShopSales responds with the daily sales of the shop id. They hold no personal data, so it logs no access.
func (h *Handler) GetShopSales(c echo.Context, id string, params internalapi.GetShopSalesParams) error {
	if err := order.ValidateID("id", id); err != nil {
		return malformedErrorf("%v", err)
	}
	from, to, err := parseSalesPeriod(params)
	if err != nil {
		return err
	}
	query := readmodel.SalesQuery{ShopID: id, Viewer: httpserver.GetActor(c), From: from, To: to, Zone: h.zone}
	days, err := h.reader.SumSales(c.Request().Context(), query)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, internalapi.Sales{Days: lo.Map(days, toSalesDay)})
}

// parseSalesPeriod returns the first and the last date of params, or an httpserver.CodeMalformed error.
func parseSalesPeriod(params internalapi.GetShopSalesParams) (from, to ordernum.Date, err error) {
	from, err = ordernum.ParseDate(params.From)
	if err != nil {
		return 0, 0, malformedErrorf("from is %.40q, but %v", params.From, err)
	}
	to, err = ordernum.ParseDate(params.To)
	switch {
	case err != nil:
		return 0, 0, malformedErrorf("to is %.40q, but %v", params.To, err)
	case from > to:
		return 0, 0, malformedErrorf("from must not be after to")
	case to.Start(time.UTC).After(from.Start(time.UTC).AddDate(0, 0, maxSalesDays-1)):
		return 0, 0, malformedErrorf("the period must be at most %d days: with this from, to must be %s or earlier",
			maxSalesDays, from.AddDays(maxSalesDays-1))
	}
	return from, to, nil
}

func toSalesDay(day readmodel.DailySales, _ int) internalapi.SalesDay {
	byMethod := map[string]int64{}
	for method, amount := range day.NetByMethod {
		byMethod[string(method)] = int64(amount)
	}
	return internalapi.SalesDay{
		Date: day.Date.String(), OrderCount: day.OrderCount, ByMethod: byMethod,
		Sales: int64(day.Sales), Refunds: int64(day.Refunds), Net: int64(day.Sales - day.Refunds),
		ShopFundedDiscounts:     int64(day.ShopFundedDiscounts),
		PlatformFundedDiscounts: int64(day.PlatformFundedDiscounts),
	}
}
