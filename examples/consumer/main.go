// Command consumer is an example subscriber. It reads CloudEvents from an SQS queue that is subscribed to the
// topic, and fetches each order from order-internal-api with the public Go client.
//
//	eval "$(bin/orderctl env)"
//	ORDER_TOKEN=$(bin/orderctl token reader) go run ./examples/consumer
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/caarlos0/env/v11"
)

type settings struct {
	QueueURL string `env:"ORDER_EXAMPLE_QUEUE_URL,notEmpty"`
	APIURL   string `env:"ORDER_INTERNAL_API_URL,notEmpty"`
	Token    string `env:"ORDER_TOKEN,notEmpty"`
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "consumer:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	consumerSettings, err := env.ParseAs[settings]()
	if err != nil {
		return err
	}
	awsConfig, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	c, err := newConsumer(consumerSettings, sqs.NewFromConfig(awsConfig), os.Stdout)
	if err != nil {
		return err
	}
	slog.Info("waiting for events")
	for ctx.Err() == nil {
		if err := c.pollQueue(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("polling failed, retrying", "error", err)
			time.Sleep(time.Second)
		}
	}
	return nil
}
