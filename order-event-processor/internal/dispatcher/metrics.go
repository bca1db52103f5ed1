package dispatcher

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	lagSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "jumun_handler_lag_seconds",
		Help:    "Time from an event until it was handled.",
		Buckets: []float64{.01, .025, .05, .1, .15, .25, .5, 1, 2.5, 10, 30, 120, 600},
	}, []string{"handler"})
	handlerFailures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "jumun_handler_failures_total",
		Help: "Failed attempts whose outbox entry will be retried.",
	}, []string{"handler"})

	queueUpDesc     = prometheus.NewDesc("jumun_queue_up", "1 if the last poll of SQS succeeded.", nil, nil)
	deadLettersDesc = prometheus.NewDesc("jumun_dead_letters", "Messages in the dead-letter queue.", nil, nil)
)
