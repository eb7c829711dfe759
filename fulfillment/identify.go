package fulfillment

import (
	"context"

	"onekit/schema"
	"onekit/tasso"
)

// identify finds out whose each new order is. Our own are known already, and cost no call.
func (s *Service) identify(ctx context.Context, pass *listing, page []tasso.Order) error {
	for i, order := range page {
		known, err := GetTassoOrder(s.DB.Read(ctx), order.ID)
		if err != nil {
			return err
		}
		if known == nil && (order.PatientID == "" || order.Configuration == "" || s.HasReferences && order.Reference == "") {
			whole, err := s.Tasso.Order(ctx, order.ID)
			if err == nil {
				page[i] = whole
			} else if !denied(err) {
				return err
			}
		}
		if err := s.identifyPatient(ctx, pass, page[i].PatientID); err != nil {
			return err
		}
	}
	return nil
}

// identifyPatient asks for the patient by id, and failing that lists them all.
func (s *Service) identifyPatient(ctx context.Context, pass *listing, id string) error {
	known, err := schema.Value[bool](s.DB.Read(ctx), "SELECT 1 FROM patients WHERE id = ?", id)
	if err != nil || known || id == "" {
		return err
	}
	listed, err := patientsListed.At(s.DB.Read(ctx))
	if err != nil {
		return err
	}
	// A new file meets many strangers at once, and a listing names fifty for each call.
	if listed != 0 {
		found, err := s.Tasso.Patient(ctx, id)
		if err == nil {
			found.ID = id
			return s.DB.Write(ctx, func(tx *schema.Tx) error { rememberPatient(tx, found); return nil })
		}
		if !denied(err) {
			return err
		}
	}
	if pass.listedPatients {
		return s.DB.Write(ctx, func(tx *schema.Tx) error {
			tx.Exec("INSERT INTO patients (id, unreadable) VALUES (?, 1) ON CONFLICT (id) DO NOTHING", id)
			return nil
		})
	}
	if err := s.listPatients(ctx); err != nil {
		return err
	}
	pass.listedPatients = true
	return s.identifyPatient(ctx, pass, id)
}
