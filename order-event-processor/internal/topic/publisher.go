// Package topic publishes order events to SNS as CloudEvents, for other systems. They hold no personal data.
package topic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/go-json-experiment/json"

	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/queue"
)

// MaxBatch is SNS's limit on the entries of a PublishBatch request.
const MaxBatch = 10

// envelope is an event in the JSON format of CloudEvents 1.0.
type envelope struct {
	SpecVersion string          `json:"specversion"`
	ID          string          `json:"id"`
	Source      string          `json:"source"`
	Type        order.EventType `json:"type"`
	Subject     order.Number    `json:"subject"`
	Time        time.Time       `json:"time"`
	ContentType string          `json:"datacontenttype"`
	Data        eventData       `json:"data"`
}

// eventData is the state of the order at the event's version, so that a retry sends an identical message.
type eventData struct {
	Number      order.Number          `json:"number"`
	Version     int                   `json:"version"`
	Status      order.Status          `json:"status"`
	ShopID      string                `json:"shop_id"`
	Fulfillment order.FulfillmentType `json:"fulfillment"`
	Total       order.Won             `json:"total"`
	Refunded    order.Won             `json:"refunded"`
	ActorRole   order.Role            `json:"actor_role"`
	Reason      order.Reason          `json:"reason,omitzero"`
}

// Publisher is the topic handler.
type Publisher struct {
	Client *sns.Client
	ARN    string
}

// Handle publishes up to MaxBatch events, and returns one error for each job. An entry that SNS rejects as invalid
// gets a permanent error.
func (p Publisher) Handle(ctx context.Context, jobs []orderstore.Job) []error {
	errs, err := p.publishBatch(ctx, jobs)
	if err != nil {
		return slices.Repeat([]error{err}, len(jobs))
	}
	return errs
}

func (p Publisher) publishBatch(ctx context.Context, jobs []orderstore.Job) (errs []error, err error) {
	if p.ARN == "" {
		return nil, errors.New("ORDER_TOPIC_ARN is not set")
	}
	entries := make([]types.PublishBatchRequestEntry, len(jobs))
	for i, job := range jobs {
		entries[i], err = buildEntry(strconv.Itoa(i), job)
		if err != nil {
			return nil, fmt.Errorf("encode event %s: %w", job.GetID(), err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, queue.RequestTimeout)
	defer cancel()
	input := &sns.PublishBatchInput{TopicArn: &p.ARN, PublishBatchRequestEntries: entries}
	response, err := p.Client.PublishBatch(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("publish to SNS: %w", err)
	}

	errs = make([]error, len(jobs))
	for _, failed := range response.Failed {
		i := slices.IndexFunc(entries, func(e types.PublishBatchRequestEntry) bool {
			return *e.Id == aws.ToString(failed.Id)
		})
		if i < 0 {
			return nil, errors.New("SNS rejected an unknown entry ID")
		}
		errs[i] = fmt.Errorf("SNS rejected the event with %s", aws.ToString(failed.Code))
		if failed.SenderFault {
			errs[i] = outbox.Permanent(errs[i])
		}
	}
	return errs, nil
}

func buildEntry(id string, job orderstore.Job) (types.PublishBatchRequestEntry, error) {
	o, err := job.Order.GetAtVersion(job.Version)
	if err != nil {
		return types.PublishBatchRequestEntry{}, err
	}
	event := o.History[job.Version-1]
	body, err := json.Marshal(envelope{
		SpecVersion: "1.0", ID: job.GetID(), Source: "/jumun/orders", Type: event.Type, Subject: o.Number,
		Time: event.At, ContentType: "application/json",
		Data: eventData{
			Number: o.Number, Version: o.Version, Status: o.Status, ShopID: o.Shop.ID, Fulfillment: o.Fulfillment.Type,
			Total: o.GetTotal(), Refunded: o.SumRefunds().GetTotal(),
			ActorRole: event.Actor.Role, Reason: event.GetReason(),
		},
	})
	newStringAttribute := func(value string) types.MessageAttributeValue {
		return types.MessageAttributeValue{DataType: new("String"), StringValue: &value}
	}
	attributes := map[string]types.MessageAttributeValue{
		"type": newStringAttribute(string(event.Type)), "status": newStringAttribute(string(o.Status)),
		"fulfillment": newStringAttribute(string(o.Fulfillment.Type)), "shop_id": newStringAttribute(o.Shop.ID),
	}
	return types.PublishBatchRequestEntry{Id: &id, Message: new(string(body)), MessageAttributes: attributes}, err
}
