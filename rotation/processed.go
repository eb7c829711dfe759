package rotation

import (
	"database/sql"

	"onekit/internal/journal"
	"onekit/internal/subscriber"
	"onekit/schema"
)

// Processed is the record of what one subscription's line of a paid charge did, or a charge with no panel.
type Processed struct {
	ChargeID       int64
	Person         subscriber.ID
	emailKey       string
	ProcessedAt    schema.Time
	Outcome        Outcome
	Panel          string
	SubscriptionID int64
	kitStopped     bool
	anchor         bool
	epoch          sql.Null[int64] // set if the charge was put to the rotation
	from           Place
}

const (
	processedColumns = "charge_id, person, email_key, processed_at, outcome, panel, subscription_id, anchor, epoch, from_position, from_cycle, from_steps, kit_stopped"
	selectProcessed  = "SELECT " + processedColumns + " FROM processed_charges "
)

var (
	insertProcessed = "INSERT INTO processed_charges (" + processedColumns + ") VALUES (" + schema.Placeholders(processedColumns) +
		") ON CONFLICT (charge_id, subscription_id) DO NOTHING"
	replaceProcessed = "REPLACE INTO processed_charges (" + processedColumns + ") VALUES (" + schema.Placeholders(processedColumns) + ")"
)

func (p *Processed) fields() []any {
	return []any{&p.ChargeID, &p.Person, schema.Null(&p.emailKey), &p.ProcessedAt, &p.Outcome, &p.Panel,
		&p.SubscriptionID, &p.anchor, &p.epoch, &p.from.Position, &p.from.Cycle, &p.from.Steps, &p.kitStopped}
}

func (p *Processed) subject() journal.Subject { return journal.Charge(p.ChargeID) }

// settle records an outcome that leaves the rotation alone.
func (p *Processed) settle(tx *schema.Tx, outcome Outcome) {
	p.Outcome = outcome
	tx.Exec(replaceProcessed, p.fields()...)
	journal.Record(tx, journal.Entry{Subject: p.subject(), Event: "charge." + string(outcome), Text: outcome.Text()})
}

// OfCharge returns what each line of a charge did.
func OfCharge(r schema.Reader, chargeID int64) ([]Processed, error) {
	return schema.All(r, (*Processed).fields, selectProcessed+"WHERE charge_id = ?", chargeID)
}

// ChargesOf returns a subscriber's charges, oldest first.
func ChargesOf(r schema.Reader, subscriberID subscriber.ID) ([]Processed, error) {
	return schema.All(r, (*Processed).fields, selectProcessed+"WHERE person = ? ORDER BY processed_at, charge_id", subscriberID)
}
