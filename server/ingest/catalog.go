package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"onekit/fulfillment"
	"onekit/internal/catalog"
	"onekit/internal/journal"
	"onekit/rotation"
	"onekit/schema"
)

// saveTime is how long a changed file must stay the same, so that one which is still being written is not taken.
const saveTime = 100 * time.Millisecond

// LoadCatalog puts the catalog's source in force at a start. It fails only if that is bad and the file has no earlier catalog.
func (s *Service) LoadCatalog(tx *schema.Tx) error {
	contents, err := s.Catalog.Read()
	if fault := s.storeCatalog(tx, contents, err); fault != nil {
		if loadedAt, _ := catalog.LoadedAt(tx.Reader); loadedAt == 0 {
			return fault
		}
	}
	return nil
}

// ReloadCatalog puts the source in force if it has changed. One that is bad leaves the last good catalog, and opens a problem.
func (s *Service) ReloadCatalog(ctx context.Context) error {
	contents, err := s.Catalog.Read()
	if err == nil && contents == s.catalogInForce {
		return nil
	}
	time.Sleep(saveTime)
	if again, _ := s.Catalog.Read(); again != contents {
		return nil
	}
	inForce := s.catalogInForce
	if err := s.DB.Write(ctx, func(tx *schema.Tx) error { _ = s.storeCatalog(tx, contents, err); return nil }); err != nil {
		s.catalogInForce = inForce
		return err
	}
	return nil
}

// storeCatalog returns why the contents can't be put in force, if so. errRead is the error of reading them.
func (s *Service) storeCatalog(tx *schema.Tx, contents catalog.Contents, errRead error) (fault error) {
	var products *catalog.Catalog
	if fault = errRead; fault == nil {
		products, fault = CheckCatalog(tx.Reader, contents)
	}
	problem := journal.Problem{Kind: journal.BadCatalog, Subject: catalog.Subject, Cause: "the catalog can't be used, so the last good one stays in force"}
	if s.catalogInForce = contents; fault != nil {
		problem.Private, s.catalogInForce = fault.Error(), catalog.Contents{}
	}
	if journal.Set(tx, fault != nil, problem); fault != nil || !catalog.Store(tx, products, contents.HasFile) {
		return fault
	}
	journal.Record(tx, journal.Entry{Subject: catalog.Subject, Event: "catalog.loaded", Text: english.Plural(len(products.Items()), "product", "")})
	orderIDs, _ := catalog.OrdersNowKnown(tx.Reader)
	for _, orderID := range orderIDs {
		fulfillment.Queue(tx, orderID)
	}
	fulfillment.QueueForCatalog(tx)
	return nil
}

// CheckCatalog parses a catalog, and refuses one that would lose what the file relies on.
func CheckCatalog(r schema.Reader, contents catalog.Contents) (*catalog.Catalog, error) {
	if hadFile, err := catalog.HasHadFile(r); err != nil {
		return nil, err
	} else if hadFile && !contents.HasFile {
		return nil, fmt.Errorf("%s is missing; to use TASSO_SKU_MAP alone, leave the file with only its header", contents.Path)
	}
	products, err := contents.Parse()
	if err != nil {
		return nil, err
	}
	inUse, err := rotation.PanelsInUse(r)
	if dropped := slices.DeleteFunc(inUse, func(panel string) bool { _, has := products.Panel(panel); return has }); len(dropped) > 0 {
		return nil, fmt.Errorf("the catalog has no row for %s, which rotations use; put it back, or first take it out of those rotations", strings.Join(dropped, ", "))
	}
	return products, err
}
