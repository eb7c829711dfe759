package recharge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// Webhook is a registration.
type Webhook struct{ ID, Topic, Address string }

type wireWebhook struct {
	ID      loose.Text `json:"id"`
	Topic   loose.Text `json:"topic"`
	Address loose.Text `json:"address"`
}

// Webhooks lists the registrations that were made with this token.
func (c *Client) Webhooks(ctx context.Context) ([]Webhook, error) {
	var webhooks []Webhook
	request := remote.Request{Op: "list webhooks", Method: http.MethodGet, Path: "/webhooks"}
	err := call(ctx, c, request, func(reply struct {
		Webhooks loose.List[wireWebhook] `json:"webhooks"`
	}) error {
		if !reply.Webhooks.Present {
			return errIncomplete
		}
		for _, wire := range reply.Webhooks.Items {
			webhooks = append(webhooks, Webhook{string(wire.ID), string(wire.Topic), string(wire.Address)})
		}
		return nil
	})
	return webhooks, err
}

// CreateWebhook registers address for a topic. It is safe to repeat.
func (c *Client) CreateWebhook(ctx context.Context, topic, address string) error {
	body, err := json.Marshal(map[string]string{"address": address, "topic": topic, "version": apiVersion})
	if err != nil {
		return fmt.Errorf("recharge: create a webhook: %w", err)
	}
	request := remote.Request{Op: "create a webhook", Method: http.MethodPost, Path: "/webhooks", Body: body}
	err = call(ctx, c, request, func(reply struct {
		Webhook wireWebhook `json:"webhook"`
	}) error {
		if reply.Webhook.ID == "" {
			return errIncomplete
		}
		return nil
	})
	if failure, ok := errors.AsType[*remote.Error](err); ok && strings.HasPrefix(failure.Words, "duplicate:") {
		return nil
	}
	return err
}

// NeededScopes returns the scopes that the token must have.
func NeededScopes() []string {
	return []string{"read_orders", "read_subscriptions", "write_subscriptions"}
}

// Scopes lists what the token may do.
func (c *Client) Scopes(ctx context.Context) ([]string, error) {
	var scopes []string
	request := remote.Request{Op: "list scopes", Method: http.MethodGet, Path: "/token_information"}
	err := call(ctx, c, request, func(reply struct {
		Token struct {
			Scopes []string `json:"scopes"`
		} `json:"token_information"`
	}) error {
		if scopes = reply.Token.Scopes; scopes == nil {
			return errIncomplete
		}
		return nil
	})
	return scopes, err
}
