package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/jumun/jumun/client"
)

// orderEvent is the part of a CloudEvent that this consumer needs. Further fields may appear at any time.
type orderEvent struct {
	Data struct {
		Number  string `json:"number"`
		Version int    `json:"version"`
	} `json:"data"`
}

// consumer prints each order's latest state. It never prints a version twice, or out of order.
type consumer struct {
	settings
	queue  *sqs.Client
	orders *client.Client
	out    io.Writer
	// versions holds the last processed version, by order number. A real consumer
	// keeps it in its own database, in the transaction that does the work.
	versions *lru.Cache[string, int]
}

func newConsumer(consumerSettings settings, queue *sqs.Client, out io.Writer) (*consumer, error) {
	orders, err := client.New(client.Config{
		InternalAPIURL: consumerSettings.APIURL, TokenSource: client.NewStaticTokenSource(consumerSettings.Token),
	})
	if err != nil {
		return nil, err
	}
	versions, err := lru.New[string, int](100_000)
	return &consumer{consumerSettings, queue, orders, out, versions}, err
}

// pollQueue receives one batch of messages, and deletes those that it handled. SQS redelivers the others.
func (c *consumer) pollQueue(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // The SDK has no default timeout.
	defer cancel()
	input := &sqs.ReceiveMessageInput{QueueUrl: &c.QueueURL, MaxNumberOfMessages: 10, WaitTimeSeconds: 20}
	output, err := c.queue.ReceiveMessage(ctx, input)
	if err != nil {
		return err
	}
	var errs error
	for _, message := range output.Messages {
		err := c.handleMessage(ctx, aws.ToString(message.Body))
		if err == nil {
			deleteInput := &sqs.DeleteMessageInput{QueueUrl: &c.QueueURL, ReceiptHandle: message.ReceiptHandle}
			_, err = c.queue.DeleteMessage(ctx, deleteInput)
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

// handleMessage prints the order of the event in body, unless that version or a later one was already printed.
func (c *consumer) handleMessage(ctx context.Context, body string) error {
	var event orderEvent
	if err := json.Unmarshal([]byte(body), &event); err != nil || event.Data.Number == "" || event.Data.Version < 1 {
		return errors.New("a message is not an order event: the subscription needs RawMessageDelivery")
	}
	if lastVersion, _ := c.versions.Get(event.Data.Number); event.Data.Version <= lastVersion {
		return nil // The event is a duplicate or is out of order.
	}
	// MinVersion is needed because an event can arrive before the read model has it.
	order, err := c.orders.GetOrder(ctx, event.Data.Number, client.GetOrderQuery{MinVersion: event.Data.Version})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "%s version %d: %s, %d won from %q\n",
		event.Data.Number, order.Version, order.Status, order.Total-order.Refunded, order.Shop.Name)
	if err != nil {
		return err
	}
	c.versions.Add(event.Data.Number, order.Version) // The order may have a later version than the event.
	return nil
}
