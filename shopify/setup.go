package shopify

import (
	"context"
	"strings"

	"onekit/internal/loose"
)

const webhooksQuery = `query Webhooks($after: String) {
  webhookSubscriptions(first: 100, after: $after) { nodes { id topic uri } pageInfo { hasNextPage endCursor } }
}`

const createWebhookMutation = `mutation CreateWebhook($topic: WebhookSubscriptionTopic!, $uri: String!) {
  webhookSubscriptionCreate(topic: $topic, webhookSubscription: {uri: $uri}) {
    webhookSubscription { id }
    userErrors { message }
  }
}`

const scopesQuery = `query Scopes { currentAppInstallation { accessScopes { handle } } }`

// Webhook is a registration. Topic reads as in TopicHeader, such as
// orders/paid; one that onekit never registers keeps its GraphQL name.
type Webhook struct{ ID, Topic, Address string }

// Webhooks lists this app's registrations. Shopify leaves out those made in
// the store's admin or in the app's TOML file.
func (c *Client) Webhooks(ctx context.Context) ([]Webhook, error) {
	fetch := func(after string) (connection[listedWebhook], error) {
		page, err := call[webhooksResponse](ctx, c, operation{"list webhooks", webhooksQuery}, variables{After: after})
		return page.Webhooks, err
	}
	first, err := fetch("")
	if err != nil {
		return nil, err
	}
	listed, err := first.all(fetch)
	var webhooks []Webhook
	for _, webhook := range listed {
		webhooks = append(webhooks, Webhook{string(webhook.ID), topicOfEnum(string(webhook.Topic)), string(webhook.URI)})
	}
	return webhooks, err
}

// CreateWebhook registers address for a topic such as orders/paid. It is safe to repeat.
func (c *Client) CreateWebhook(ctx context.Context, topic, address string) error {
	vars := variables{Topic: enumOfTopic(topic), URI: address}
	_, err := call[createWebhookResponse](ctx, c, operation{"create a webhook", createWebhookMutation}, vars)
	return err
}

// Scopes lists what the app may do.
func (c *Client) Scopes(ctx context.Context) ([]string, error) {
	data, err := call[scopesResponse](ctx, c, operation{"list scopes", scopesQuery}, variables{})
	if err != nil {
		return nil, err
	}
	var scopes []string
	for _, scope := range data.Installation.Scopes {
		scopes = append(scopes, string(scope.Handle))
	}
	return scopes, nil
}

func enumOfTopic(topic string) string { return strings.ToUpper(strings.ReplaceAll(topic, "/", "_")) }

// topicOfEnum looks the name up, since it does not show which underscore was the slash.
func topicOfEnum(enum string) string {
	for _, topic := range []string{TopicOrdersPaid, TopicOrdersUpdated, TopicOrdersCancelled, TopicRefundsCreate} {
		if enumOfTopic(topic) == enum {
			return topic
		}
	}
	return enum
}

type listedWebhook struct {
	ID    loose.Text `json:"id"`
	Topic loose.Text `json:"topic"`
	URI   loose.Text `json:"uri"`
}

type webhooksResponse struct {
	Webhooks connection[listedWebhook] `json:"webhookSubscriptions"`
}

func (r webhooksResponse) check() error { return r.Webhooks.check() }

type createWebhookResponse struct {
	Result struct {
		Webhook node       `json:"webhookSubscription"`
		Errors  userErrors `json:"userErrors"`
	} `json:"webhookSubscriptionCreate"`
}

func (r createWebhookResponse) check() error {
	if strings.Contains(r.Result.Errors.messages(), "already been taken") {
		return nil
	}
	return r.Result.Errors.checkCreated(r.Result.Webhook)
}

type scopesResponse struct {
	Installation struct {
		Scopes []struct {
			Handle loose.Text `json:"handle"`
		} `json:"accessScopes"`
	} `json:"currentAppInstallation"`
}

func (r scopesResponse) check() error {
	if r.Installation.Scopes == nil {
		return errIncomplete
	}
	return nil
}
