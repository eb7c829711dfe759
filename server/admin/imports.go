package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"onekit/internal/inbox"
	"onekit/internal/sheet"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// ImportOptions say how to run an import.
type ImportOptions struct {
	DryRun   bool
	Progress func(done, total int) // may be nil
}

// ImportResult counts an import's rows.
type ImportResult struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// PlacesKept counts the rows that put an existing rotation at another panel, which an import never does.
	PlacesKept int `json:"places_kept"`
	// Columns are those that were read. The file's others were ignored.
	Columns []string `json:"columns"`
	DryRun  bool     `json:"dry_run"`
}

var errDryRun = errors.New("dry run")

// importRows applies every row in one transaction, or none if any is bad. faults are those found in reading the file.
func (a *Admin) importRows(ctx context.Context, table *sheet.Table, faults sheet.Faults, options ImportOptions,
	apply func(*schema.Tx, sheet.Row) (effect, error),
) (ImportResult, error) {
	var counts [3]int
	err := a.DB.Write(ctx, func(tx *schema.Tx) error {
		for i, row := range table.Rows {
			did, err := apply(tx, row)
			if _, badRow := errors.AsType[*Error](classify(err)); err != nil && !badRow {
				return err
			}
			faults.Add(row.Line, err)
			counts[did]++
			if options.Progress != nil && (i%1000 == 999 || i == len(table.Rows)-1) {
				options.Progress(i+1, len(table.Rows))
			}
			tx.Fail(ctx.Err())
		}
		if err := faults.Err(); err != nil {
			return errorf(Invalid, "nothing was imported:\n%v", err)
		}
		if options.DryRun {
			return errDryRun
		}
		return nil
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return ImportResult{}, classify(err)
	}
	return ImportResult{Added: counts[added], Updated: counts[updated], Unchanged: counts[unchanged], Columns: table.Columns(), DryRun: options.DryRun}, nil
}

func subscriberColumns() []sheet.Column {
	return []sheet.Column{
		{Name: "shopify_customer_id", Aliases: []string{"customer id", "shopify id"}, Required: true},
		{Name: "email", Aliases: []string{"email address", "customer email"}},
		{Name: "first_name", Aliases: []string{"given name"}},
		{Name: "last_name", Aliases: []string{"surname", "family name"}},
		{Name: "phone", Aliases: []string{"phone number"}},
		{Name: "date_of_birth", Aliases: []string{"dob", "birth date", "birthday"}},
		{Name: "sex", Aliases: []string{"assigned sex", "sex at birth"}},
		{Name: "rotation_order", Aliases: []string{"rotation", "panels"}},
		{Name: "position"},
		{Name: "cycle"},
		{Name: "next_panel"},
		{Name: "recharge_subscription_id", Aliases: []string{"subscription id"}},
		{Name: "tasso_patient_id", Aliases: []string{"patient id"}},
	}
}

// ImportSubscribers adds or changes the subscribers of a CSV file. An empty cell keeps its value.
func (a *Admin) ImportSubscribers(ctx context.Context, by Operator, file io.Reader, options ImportOptions) (ImportResult, error) {
	var faults sheet.Faults
	table, err := sheet.Read(file, subscriberColumns())
	if err := faults.Merge(err); err != nil {
		return ImportResult{}, unreadable(err)
	}
	parseDate, err := table.Dates("date_of_birth")
	if err := faults.Merge(err); err != nil {
		return ImportResult{}, unreadable(err)
	}
	var placesKept int
	earlier := make(map[subscriber.ID]sheet.Row, len(table.Rows))
	result, err := a.importRows(ctx, table, faults, options, func(tx *schema.Tx, row sheet.Row) (effect, error) {
		id, change, err := readSubscriber(row, parseDate)
		if err != nil {
			return unchanged, err
		}
		if first, repeated := earlier[id]; repeated {
			if _, same, _ := readSubscriber(first, parseDate); !reflect.DeepEqual(change, same) {
				return unchanged, errorf(Invalid, "customer %s is also on line %d, with other values", id, first.Line)
			}
		}
		earlier[id] = row
		did, err := a.setSubscriber(tx, by, id, change)
		if did != added && change.ignoredPosition(tx, id) != "" {
			placesKept++
		}
		return did, err
	})
	if err == nil {
		result.PlacesKept = placesKept
	}
	return result, err
}

func unreadable(err error) error { return errorf(Invalid, "nothing was imported: %v", err) }

func readSubscriber(row sheet.Row, parseDate func(string) (string, error)) (id subscriber.ID, change SubscriberChange, err error) {
	var faults []string
	check := func(column string, err error) {
		if err != nil {
			faults = append(faults, column+": "+err.Error())
		}
	}
	cell := func(column string) *string {
		if text := row.Get(column); text != "" {
			return &text
		}
		return nil
	}
	number := func(column string) *int {
		if row.Get(column) == "" {
			return nil
		}
		// A spreadsheet may give a whole number decimals.
		value, err := strconv.ParseFloat(row.Get(column), 64)
		if err != nil || value != float64(int(value)) {
			check(column, fmt.Errorf("%q is not a whole number", row.Get(column)))
		}
		return new(int(value))
	}
	id, err = subscriber.ParseID(row.Raw("shopify_customer_id"), row.IDParser("shopify_customer_id"))
	check("shopify_customer_id", err)
	change = SubscriberChange{
		Email: cell("email"), FirstName: cell("first_name"), LastName: cell("last_name"), Phone: cell("phone"), Sex: cell("sex"),
		Position: number("position"), Cycle: number("cycle"), NextPanel: cell("next_panel"), PatientID: cell("tasso_patient_id"),
	}
	if text := cell("date_of_birth"); text != nil {
		date, err := parseDate(*text)
		check("date_of_birth", err)
		if date != "" {
			change.DateOfBirth = &date
		}
	}
	if cell("recharge_subscription_id") != nil {
		subscriptionID, err := row.ID("recharge_subscription_id")
		check("recharge_subscription_id", err)
		change.SubscriptionID = new(ID(subscriptionID).Text())
	}
	if text := cell("rotation_order"); text != nil {
		change.RotationOrder = SplitPanels(*text)
	}
	if len(faults) > 0 {
		return "", change, errorf(Invalid, "%s", strings.Join(faults, "; "))
	}
	return id, change, nil
}

// SplitPanels reads a list of panels as people write one: joined by "|", or else by commas or semicolons.
func SplitPanels(text string) (panels []string) {
	separators := ",;"
	if strings.Contains(text, "|") {
		separators = "|"
	}
	for panel := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if panel = strings.TrimSpace(panel); panel != "" {
			panels = append(panels, panel)
		}
	}
	return panels
}

// ExportSubscribers writes every subscriber as CSV that imports again unchanged. Ids are gids, which no spreadsheet takes for a number or a date.
func (a *Admin) ExportSubscribers(ctx context.Context, w io.Writer) error {
	out := sheet.NewWriter(w)
	var header []string
	for _, column := range subscriberColumns() {
		header = append(header, column.Name)
	}
	if err := out.Write(header); err != nil {
		return err
	}
	for s, err := range a.AllSubscribers(ctx) {
		if err != nil {
			return err
		}
		var position, cycle string
		if len(s.RotationOrder) > 0 {
			position, cycle = strconv.Itoa(s.Position), strconv.Itoa(s.Cycle)
		}
		if err := out.Write([]string{s.GID, s.Email, s.FirstName, s.LastName, s.Phone, s.DateOfBirth, s.Sex,
			strings.Join(s.RotationOrder, "|"), position, cycle, s.NextPanel, s.SubscriptionID, s.PatientID}); err != nil {
			return err
		}
	}
	return out.Flush()
}

// ImportKits records the kits that the previous system sent, so that they are followed and never sent again.
func (a *Admin) ImportKits(ctx context.Context, by Operator, file io.Reader, options ImportOptions) (ImportResult, error) {
	table, err := sheet.Read(file, []sheet.Column{
		{Name: "shopify_order_id", Aliases: []string{"order id"}, Required: true},
		{Name: "tasso_order_id", Aliases: []string{"tasso id", "tasso order"}, Required: true},
	})
	var faults sheet.Faults
	if err := faults.Merge(err); err != nil {
		return ImportResult{}, unreadable(err)
	}
	earlier := make(map[int64]sheet.Row, len(table.Rows))
	return a.importRows(ctx, table, faults, options, func(tx *schema.Tx, row sheet.Row) (effect, error) {
		orderID, err := readOrderID(tx, row)
		if err != nil {
			return unchanged, errorf(Invalid, "shopify_order_id: %v", err)
		}
		tassoOrderID, err := checkTassoID(row.Get("tasso_order_id"))
		if err != nil {
			return unchanged, errorf(Invalid, "tasso_order_id: %v", err)
		}
		if first, repeated := earlier[orderID]; repeated && first.Get("tasso_order_id") != tassoOrderID {
			return unchanged, errorf(Invalid, "order %d is also on line %d, with another Tasso order", orderID, first.Line)
		}
		earlier[orderID] = row
		if err := a.Reconciler.Import(tx, by, orderID, tassoOrderID); errors.Is(err, errAlreadyDone) {
			return unchanged, nil
		} else if err != nil {
			return unchanged, err
		}
		return added, nil
	})
}

// readOrderID refuses an order's name. Taken for an id, it would leave the real order free to ship again.
func readOrderID(tx *schema.Tx, row sheet.Row) (int64, error) {
	text := row.Get("shopify_order_id")
	id, err := row.ID("shopify_order_id")
	named, _ := inbox.OrdersNamed(tx.Reader, "#"+text) // a failed read fails the transaction
	if strings.HasPrefix(text, "#") || len(named) > 0 && named[0] != id {
		return 0, fmt.Errorf("%s is an order's name; give its id, the long number in the order's address in Shopify's admin", text)
	}
	return id, err
}
