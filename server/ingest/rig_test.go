package ingest_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"onekit/internal/sim/rigtest"
	"onekit/internal/sim/shopsim"
	"onekit/server/admin"
	"onekit/shopify/shopifysim"
)

// importSubscribers imports customers who subscribed before onekit was installed, all on the first panel, and returns their subscriptions.
func importSubscribers(r *rigtest.Rig, n int) (subscriptions []int64) {
	r.T.Helper()
	var file strings.Builder
	file.WriteString("shopify_customer_id,email,first_name,last_name,date_of_birth,sex,rotation_order,recharge_subscription_id\n")
	for range n {
		c := r.NewCustomer()
		id := r.Subscribe(c, shopsim.Performance)
		subscriptions = append(subscriptions, id)
		fmt.Fprintf(&file, "%d,%s,%s,%s,%s,%s,performance|longevity|energy,%d\n", c.ID, c.Email, c.FirstName, c.LastName, c.DateOfBirth, c.Sex, id)
	}
	_, err := r.Admin.ImportSubscribers(r.T.Context(), rigtest.Tester, strings.NewReader(file.String()), admin.ImportOptions{})
	r.Must(err)
	return subscriptions
}

// noOrderAddress leaves the order with no address, so that the charge's is used.
func noOrderAddress() shopsim.Option {
	return shopsim.EditOrder(func(o *shopifysim.Order) { o.Address = shopifysim.Address{} })
}

// setField replaces the JSON value at a path of keys, or removes it if value is empty. An array stands for its first item.
func setField(r *rigtest.Rig, body []byte, value string, path ...string) []byte {
	r.T.Helper()
	if len(path) == 0 {
		return []byte(value)
	}
	var items []json.RawMessage
	if json.Unmarshal(body, &items) == nil {
		items[0] = setField(r, items[0], value, path...)
		edited, err := json.Marshal(items)
		r.Must(err)
		return edited
	}
	var fields map[string]json.RawMessage
	r.Must(json.Unmarshal(body, &fields))
	if _, exists := fields[path[0]]; !exists {
		r.T.Fatalf("the body has no %s", path[0])
	}
	if fields[path[0]] = setField(r, fields[path[0]], value, path[1:]...); len(fields[path[0]]) == 0 {
		delete(fields, path[0])
	}
	edited, err := json.Marshal(fields)
	r.Must(err)
	return edited
}
