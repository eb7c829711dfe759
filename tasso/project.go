package tasso

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"onekit/internal/loose"
	"onekit/internal/remote"
)

// Project is what Tasso has set up for the account.
type Project struct {
	Purpose        string // "research", or "diagnosticTesting", which needs a Provider
	Configurations []Configuration
	RequiredFields []string // of a patient, in Tasso's names, sorted
}

// Configuration is a kind of kit that the project may order.
type Configuration struct{ ID, Name string }

// Project fetches the project.
func (c *Client) Project(ctx context.Context) (Project, error) {
	var got wireProject
	err := c.callByID(ctx, c.config.ProjectID, remote.Request{Op: "get project", Method: http.MethodGet, Path: "/projects", Read: results(&got)})
	if err != nil {
		return Project{}, err
	}
	project := Project{Purpose: string(got.Purpose)}
	for _, configuration := range got.Configurations {
		project.Configurations = append(project.Configurations, Configuration{ID: string(configuration.ID), Name: string(configuration.Name)})
	}
	for field, rule := range got.PatientFields {
		if rule == "required" {
			project.RequiredFields = append(project.RequiredFields, field)
		}
	}
	slices.Sort(project.RequiredFields)
	return project, nil
}

type wireConfiguration struct {
	ID   loose.Text `json:"configurationId"`
	Name loose.Text `json:"name,omitzero"`
}

type wireProject struct {
	ID             loose.Text            `json:"id"`
	Purpose        loose.Text            `json:"purpose"`
	Configurations []wireConfiguration   `json:"orderConfigurations"`
	PatientFields  map[string]loose.Text `json:"patientPropertyConfig"`
}

func (w wireProject) check() error {
	if w.ID == "" && w.Purpose == "" && w.Configurations == nil {
		return errors.New("the reply holds no project")
	}
	return nil
}
