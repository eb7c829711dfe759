package shopifysim

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"onekit/internal/remote/remotesim"
)

// visibleFor is how far back an app may read orders.
const visibleFor = 60 * 24 * time.Hour

func (s *Sim) visible(order *Order) bool {
	return order != nil && s.now().Sub(order.CreatedAt) <= visibleFor
}

// listOrders seeks in the index, so that a page costs the same however many orders there are.
func (s *Sim) listOrders(f field) any {
	since, err := time.Parse("updated_at:>='"+time.RFC3339+"'", argument[string](f, "query"))
	if err != nil || argument[string](f, "sortKey") != "UPDATED_AT" {
		return newError("BAD_REQUEST", "only sortKey UPDATED_AT with updated_at:>='…' is simulated")
	}
	from := remotesim.Position{Updated: max(since.Unix(), s.now().Add(-visibleFor).Unix())}
	if after := argument[string](f, "after"); after != "" {
		if _, err := fmt.Sscanf(after, "%d:%d", &from.Updated, &from.ID); err != nil {
			return newError("BAD_REQUEST", "the cursor is not valid")
		}
	}
	var found []*Order
	first := argument[int](f, "first")
	for _, order := range s.byUpdate[s.byUpdate.Seek(from):] {
		if len(found) > first {
			break
		}
		if s.visible(order) {
			found = append(found, order)
		}
	}
	return connection(f, found, s.orderNode, func(i int) string {
		return fmt.Sprintf("%d:%d", found[i].UpdatedAt.Unix(), found[i].ID)
	})
}

// pageOf pages a short list by offset.
func pageOf[T any](f field, items []T, node func(T) object) any {
	offset, _ := strconv.Atoi(argument[string](f, "after"))
	offset = min(max(offset, 0), len(items))
	return connection(f, items[offset:], node, func(i int) string { return strconv.Itoa(offset + i) })
}

// idOf returns the number in a gid of that kind, or 0.
func idOf(kind, gid string) int64 {
	number, isKind := strings.CutPrefix(gid, "gid://shopify/"+kind+"/")
	if id, err := strconv.ParseInt(number, 10, 64); isKind && err == nil {
		return id
	}
	return 0
}

func (s *Sim) findOrder(f field) any {
	if order := s.orders[idOf("Order", argument[string](f, "id"))]; s.visible(order) {
		return s.orderNode(order)
	}
	return nil
}

// findOrders answers with a null for each order that it does not show.
func (s *Sim) findOrders(f field) any {
	ids := argument[[]string](f, "ids")
	found := make([]object, len(ids))
	for i, id := range ids {
		if order := s.orders[idOf("Order", id)]; s.visible(order) {
			found[i] = s.orderNode(order)
		}
	}
	return found
}

func (s *Sim) orderNode(order *Order) object {
	recommendation := "ACCEPT"
	if order.HighRisk {
		recommendation = "CANCEL"
	}
	scalars := record(
		property{"id", gid("Order", order.ID)},
		property{"legacyResourceId", strconv.FormatInt(order.ID, 10)},
		property{"name", order.Name},
		property{"test", order.Test},
		property{"tags", append([]string{}, order.Tags...)},
		property{"risk", record(property{"recommendation", recommendation})},
		property{"displayFinancialStatus", strings.ToUpper(order.FinancialStatus)},
		property{"createdAt", order.CreatedAt.UTC()},
		property{"processedAt", order.ProcessedAt.UTC()},
		property{"updatedAt", order.UpdatedAt.UTC()},
		property{"cancelledAt", orNull(order.CancelledAt.UTC())},
	)
	return func(f field) any {
		switch f.name {
		case "customer":
			return s.withScope("read_customers", f, reference("Customer", order.Customer.ID))
		case "lineItems":
			return pageOf(f, order.Lines, s.lineNode)
		case "refunds":
			var refunds []object
			for _, refund := range order.Refunds {
				refunds = append(refunds, refund.node())
			}
			return refunds
		case "fulfillments":
			var fulfilments []object
			for _, number := range order.trackingNumbers {
				fulfilments = append(fulfilments, record(property{"trackingInfo", []object{record(property{"number", number})}}))
			}
			return fulfilments
		case "fulfillmentOrders":
			return s.withScope(readFulfilmentScope, f, func(f field) any {
				return pageOf(f, s.fulfilmentOrders(order), s.fulfilmentOrderNode)
			})
		default:
			return scalars(f)
		}
	}
}

func (s *Sim) lineNode(line Line) object {
	scalars := record(
		property{"id", gid("LineItem", line.ID)},
		property{"sku", orNull(line.SKU)},
		property{"title", line.Title},
		property{"discountedUnitPriceAfterAllDiscountsSet", moneyBag(line.unitCents())},
		property{"quantity", line.Quantity},
		property{"currentQuantity", line.Current()},
	)
	return func(f field) any {
		if f.name == "variant" {
			return s.withScope("read_products", f, reference("ProductVariant", line.Variant))
		}
		return scalars(f)
	}
}

// reference resolves to an object that has only an id, or to null for id 0.
func reference(kind string, id int64) object {
	return func(field) any {
		if id == 0 {
			return nil
		}
		return record(property{"id", gid(kind, id)})
	}
}
