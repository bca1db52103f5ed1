package notification

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"text/template"
	"time"

	"golang.org/x/text/language"
	textmessage "golang.org/x/text/message"

	"github.com/jumun/jumun/api/providerapi"
	"github.com/jumun/jumun/internal/order"
	"github.com/jumun/jumun/internal/orderstore"
	"github.com/jumun/jumun/internal/outbox"
	"github.com/jumun/jumun/internal/process"
	"github.com/jumun/jumun/internal/provider/webhook"
)

//go:embed *.tmpl
var templateFiles embed.FS

var (
	templates = map[order.Language]*template.Template{
		order.Korean:  template.Must(template.ParseFS(templateFiles, "ko.tmpl")),
		order.English: template.Must(template.ParseFS(templateFiles, "en.tmpl")),
	}
	// Both languages group digits alike.
	amountPrinter = textmessage.NewPrinter(language.Korean)
)

// message is one notice of one job, and the result of its delivery.
type message struct {
	id       string
	jobIndex int
	job      orderstore.Job
	notice   order.Notification
	// err is nil if the message was delivered or is stale.
	err error
}

func newMessage(jobIndex int, job orderstore.Job, notice order.Notification) *message {
	event := order.EventRef{Number: job.Number, Version: notice.Event.Version}
	return &message{id: event.GetID() + ":" + string(notice.To), jobIndex: jobIndex, job: job, notice: notice}
}

// isStale reports whether the job's order no longer lists the message's notice.
func (m *message) isStale() bool {
	return !slices.ContainsFunc(m.job.Order.ListNotifications(m.job.Version), func(notice order.Notification) bool {
		return notice.Event.Version == m.notice.Event.Version && notice.To == m.notice.To
	})
}

// templateData is the input of a template.
type templateData struct {
	providerapi.NotificationVariables
	Number string
	zone   *time.Location
}

// FormatTotal returns Total with grouped digits.
func (d *templateData) FormatTotal() string { return amountPrinter.Sprint(d.Total) }

// FormatRefund returns RefundAmount with grouped digits.
func (d *templateData) FormatRefund() string { return amountPrinter.Sprint(d.RefundAmount) }

// FormatScheduledTime returns ScheduledFor in the business time zone, in a layout of package time.
func (d *templateData) FormatScheduledTime(layout string) string {
	return d.ScheduledFor.In(d.zone).Format(layout)
}

// composeNotifications returns the messages that can be rendered and their notifications.
// It sets err on the others: a template error parks the message, and a panic is retried.
func composeNotifications(messages []*message, zone *time.Location) ([]*message, []webhook.Notification) {
	composed := make([]*message, 0, len(messages))
	notifications := make([]webhook.Notification, 0, len(messages))
	for _, m := range messages {
		err := process.CatchPanic(func() error {
			notification, err := m.composeNotification(zone)
			if err != nil {
				return outbox.Permanent(err)
			}
			composed, notifications = append(composed, m), append(notifications, notification)
			return nil
		})
		if err != nil {
			m.err = err
		}
	}
	return composed, notifications
}

// composeNotification renders the message: in the customer's language, or in Korean for a shop.
func (m *message) composeNotification(zone *time.Location) (webhook.Notification, error) {
	o, event := m.job.Order, m.notice.Event
	n := webhook.Notification{
		ID: m.id, Template: string(event.Type), To: string(m.notice.To), Recipient: o.Shop.ID,
		OrderNumber: o.Number.String(), Version: event.Version, At: event.At.UTC(),
	}
	recipientLanguage := order.Korean
	if m.notice.To == order.RoleCustomer {
		n.Recipient, n.Phone = o.Customer.ID, o.Customer.Phone
		recipientLanguage = cmp.Or(o.Customer.Language, order.Korean)
	}
	n.Variables = buildVariables(o, event, recipientLanguage)

	var text strings.Builder
	data := &templateData{n.Variables, n.OrderNumber, zone}
	err := templates[recipientLanguage].ExecuteTemplate(&text, n.Template+" "+n.To, data)
	n.Language, n.Text = string(recipientLanguage), text.String()
	return n, err
}

func buildVariables(
	o *order.Order, event order.Event, textLanguage order.Language,
) providerapi.NotificationVariables {
	reason := event.GetReason()
	variables := providerapi.NotificationVariables{
		ShopName: o.Shop.Name, FirstItem: o.Lines[0].Name, MoreItemCount: len(o.Lines) - 1,
		Total: int64(o.GetTotal()), PrepMinutes: event.GetPrepMinutes(), ScheduledFor: o.Fulfillment.ScheduledFor,
		Reason: string(reason), ReasonText: reason.GetMessage(textLanguage),
	}
	refund, _ := event.GetRefund()
	variables.RefundAmount = int64(refund.Split.GetTotal())
	removedUnits := refund.Lines
	if payload, isSubstitution := event.Payload.(order.SubstitutedPayload); isSubstitution {
		removedUnits = []order.RefundedLine{payload.Replaced}
		index := slices.IndexFunc(o.Substitutions, func(s order.Substitution) bool {
			return s.KeyDigest == payload.KeyDigest
		})
		variables.Substitute = &providerapi.RefundedLine{
			Index: len(o.Lines) + index, Name: payload.Line.Name, Quantity: payload.Line.Quantity,
		}
	}
	lines := o.ListLines()
	for _, units := range removedUnits {
		variables.RefundedLines = append(variables.RefundedLines, providerapi.RefundedLine{
			Index: units.Index, Name: lines[units.Index].Name, Quantity: units.Quantity,
		})
	}
	return variables
}
