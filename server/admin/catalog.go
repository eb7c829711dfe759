package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/schema"
)

// CatalogRow is one product that ships a kit.
type CatalogRow struct {
	SKU           string `json:"sku"`
	Configuration string `json:"tasso_configuration"`
	Panel         string `json:"panel"`
	Sex           string `json:"sex"`
	Variant       int64  `json:"variant,string,omitempty"`
}

// CatalogList says of every product whether it is a kit.
type CatalogList struct {
	Kits []CatalogRow `json:"kits"`
	// LoadedAt is when the kits were put in force. It is zero before the first start.
	LoadedAt schema.Time `json:"loaded_at"`
	// Fault says why the catalog's source is not the one in force, if so.
	Fault   string          `json:"fault"`
	Unknown []catalog.Other `json:"unknown"` // the latest sold first
	Ignored []catalog.Other `json:"ignored"`
}

// ListCatalog returns the catalog in force, or before the first start the one that a command has read, and the other products.
func (a *Admin) ListCatalog(ctx context.Context) (CatalogList, error) {
	return a.listCatalog(a.DB.Read(ctx))
}

func (a *Admin) listCatalog(r schema.Reader) (CatalogList, error) {
	loadedAt, errLoaded := catalog.LoadedAt(r)
	kits, errKits := a.Reconciler.Catalog.Get(r)
	others, errOthers := catalog.Others(r)
	problems, errProblems := journal.ProblemsOf(r, catalog.Subject)
	if err := cmp.Or(errLoaded, errKits, errOthers, errProblems); err != nil {
		return CatalogList{}, err
	}
	if loadedAt == 0 {
		kits = cmp.Or(a.Products, kits)
	}
	list := CatalogList{Kits: []CatalogRow{}, LoadedAt: loadedAt, Unknown: []catalog.Other{}, Ignored: []catalog.Other{}}
	for _, item := range kits.Items() {
		list.Kits = append(list.Kits, CatalogRow(item))
	}
	for _, other := range others {
		switch {
		case kits.Has(other.Name): // a row outranks an earlier word that it is no kit
		case other.IgnoredBy == "":
			list.Unknown = append(list.Unknown, other)
		default:
			list.Ignored = append(list.Ignored, other)
		}
	}
	if i := slices.IndexFunc(problems, func(p journal.Problem) bool { return p.Kind == journal.BadCatalog }); i >= 0 {
		list.Fault = problems[i].Private
	}
	return list, nil
}

// IgnoreRequest names products that are no kits.
type IgnoreRequest struct {
	SKUs []string `json:"skus" arg:"" name:"sku" optional:"" help:"The products, as the catalog's list names them. They need not have been sold yet."`
	All  bool     `json:"all" help:"Every product that is unknown at this moment."`
}

// maxSKU is the most characters that Shopify allows in a SKU.
const maxSKU = 255

// IgnoreProducts marks products as no kits: all of them, or none. Giving one a row in the catalog undoes that.
func (a *Admin) IgnoreProducts(ctx context.Context, by Operator, request IgnoreRequest) (Result, error) {
	if (len(request.SKUs) > 0) == request.All {
		return Result{}, errorf(Invalid, "name the products either by SKU, or all that are unknown")
	}
	return a.act(ctx, func(tx *schema.Tx) (string, error) {
		list, errList := a.listCatalog(tx.Reader)
		inForce, err := a.Reconciler.Catalog.Get(tx.Reader)
		if err := cmp.Or(errList, err); err != nil {
			return "", err
		}
		isKit := func(name string) bool { return inForce.Has(name) || a.Products != nil && a.Products.Has(name) }
		names := slices.Clone(request.SKUs)
		for _, other := range list.Unknown {
			if request.All && !isKit(other.Name) {
				names = append(names, other.Name)
			}
		}
		var marked []string
		for _, name := range names {
			switch name = strings.TrimSpace(name); {
			case name == "" || !utf8.ValidString(name) || utf8.RuneCountInString(name) > maxSKU:
				return "", errorf(Invalid, "%.60q is not a SKU", name)
			case isKit(name):
				return "", errorf(Conflict, "%s is a kit, so nothing was marked; if that is wrong, first take its row out of the catalog", name)
			case catalog.Ignore(tx, by, name):
				sold := slices.ContainsFunc(list.Unknown, func(other catalog.Other) bool { return strings.EqualFold(other.Name, name) })
				if !sold {
					name += " (which no order has had yet)"
				}
				marked = append(marked, name)
			}
		}
		switch {
		case len(marked) > 0:
			return "Marked as no kit: " + strings.Join(marked, ", ") + ".", nil
		case request.All:
			return "No product is unknown.", errAlreadyDone
		default:
			return "Those products are marked as no kit.", errAlreadyDone
		}
	})
}
