package vendors

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"onekit/internal/inbox"
	"onekit/recharge"
	"onekit/shopify"
)

// Registration is one topic at one sender.
type Registration struct {
	Sender  inbox.Sender      `json:"sender"`
	Topic   string            `json:"topic"`
	Address string            `json:"address"`
	State   RegistrationState `json:"state"`
}

// RegistrationState says how a registration stands.
type RegistrationState string

// The states of a registration.
const (
	Registered RegistrationState = "registered"
	Missing    RegistrationState = "missing"
	Created    RegistrationState = "created"
	NotOurs    RegistrationState = "not_ours"
)

// CheckPublicURL refuses an address that senders should not be given.
func CheckPublicURL(publicURL string) error {
	address, err := url.Parse(publicURL)
	if err != nil || address.Scheme != "https" || address.Host == "" || address.RawQuery != "" || address.Fragment != "" {
		return errors.New("ONEKIT_PUBLIC_URL must be an https:// address with no query, since webhooks carry personal data")
	}
	return nil
}

// registry is one sender's list of webhooks.
type registry struct {
	sender inbox.Sender
	topics []string
	list   func(context.Context) ([]Registration, error)
	create func(ctx context.Context, topic, address string) error
}

func listRegistrations[W shopify.Webhook | recharge.Webhook](list func(context.Context) ([]W, error)) func(context.Context) ([]Registration, error) {
	return func(ctx context.Context) (all []Registration, err error) {
		hooks, err := list(ctx)
		for _, listed := range hooks {
			hook := shopify.Webhook(listed)
			all = append(all, Registration{Topic: hook.Topic, Address: hook.Address})
		}
		return all, err
	}
}

func (v Clients) registries() (all []registry) {
	if v.Shopify != nil {
		all = append(all, registry{inbox.Shopify,
			[]string{shopify.TopicOrdersPaid, shopify.TopicOrdersUpdated, shopify.TopicOrdersCancelled, shopify.TopicRefundsCreate},
			listRegistrations(v.Shopify.Webhooks), v.Shopify.CreateWebhook})
	}
	if v.Recharge != nil {
		all = append(all, registry{inbox.Recharge,
			[]string{recharge.TopicChargePaid, recharge.TopicChargeCreated, recharge.TopicChargeRefunded,
				recharge.TopicSubscriptionCancelled, recharge.TopicSubscriptionActivated},
			listRegistrations(v.Recharge.Webhooks), v.Recharge.CreateWebhook})
	}
	return all
}

// Webhooks lists the registrations that we need and any others that it sees.
// With create, it adds the missing ones. It never changes or deletes one. One
// sender's failure does not keep it from the other, so it may return both rows and an error.
func (v Clients) Webhooks(ctx context.Context, publicURL string, create bool) ([]Registration, error) {
	if err := CheckPublicURL(publicURL); err != nil {
		return nil, err
	}
	all := []Registration{}
	var errs []error
	for _, sender := range v.registries() {
		present, err := sender.list(ctx)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		address := fmt.Sprintf("%s/webhooks/%s", strings.TrimSuffix(publicURL, "/"), sender.sender)
		for _, topic := range sender.topics {
			state := Missing
			if slices.Contains(present, Registration{Topic: topic, Address: address}) {
				state = Registered
			} else if create {
				if err := sender.create(ctx, topic, address); err != nil {
					errs = append(errs, err)
				} else {
					state = Created
				}
			}
			all = append(all, Registration{sender.sender, topic, address, state})
		}
		for _, other := range present {
			if other.Address != address || !slices.Contains(sender.topics, other.Topic) {
				all = append(all, Registration{sender.sender, other.Topic, other.Address, NotOurs})
			}
		}
	}
	return all, errors.Join(errs...)
}
