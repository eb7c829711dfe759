package console

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"onekit/server/admin"
)

// kitForm makes the form of one of admin.KitActions, with the kit beside it.
func (c *console) kitForm(action admin.KitAction) func(*request) (form, error) {
	return func(req *request) (form, error) {
		kit, err := c.admin.Kit(req.ctx, req.http.PathValue("ref"))
		return c.formOf(req, kit, action.Form(kit)), err
	}
}

func (c *console) formOf(req *request, kit admin.KitDetail, offered admin.KitForm) form {
	fields, targets := fieldsOf(offered.Request)
	for i, f := range fields {
		if f.Kind == textField && f.Value == "" {
			fields[i].Value = req.query(f.Name) // a link may fill it in
		}
	}
	var requiredNote string
	if offered.NeedsNote {
		requiredNote = "Why"
	}
	return form{
		RequiredNote: requiredNote, Title: offered.Title, Intro: offered.Intro, Submit: offered.Submit, Danger: offered.Danger, Fields: fields,
		Kit: &kit, Back: link{Text: kit.Name(), Path: kitPath(kit.Ref)},
		run: func(by admin.Operator) (admin.Result, error) {
			for i, target := range targets {
				if err := setField(target, req.posted(fields[i].Name)); err != nil {
					return admin.Result{}, admin.Invalidf("%s: %q is not a number", fields[i].Name, req.posted(fields[i].Name))
				}
			}
			return c.admin.ActOnKit(req.ctx, by, kit.Ref, offered.Request)
		},
	}
}

// fieldsOf returns a field for each input that has a form tag, and where to store what is typed in it.
func fieldsOf(inputs admin.KitRequest) (fields []field, targets []reflect.Value) {
	var add func(reflect.Value)
	add = func(group reflect.Value) {
		for input, value := range group.Fields() {
			name, options, _ := strings.Cut(input.Tag.Get("form"), ",")
			if value = reflect.Indirect(value); value.Kind() == reflect.Struct {
				add(value)
			} else if name != "" {
				f := field{Kind: textField, Name: name, Value: fmt.Sprint(value), Label: input.Tag.Get("label"), Hint: input.Tag.Get("hint"),
					Required: strings.Contains(options, "required"), Half: strings.Contains(options, "half")}
				if f.Label == "" {
					f.Kind = factField
				}
				fields, targets = append(fields, f), append(targets, value)
			}
		}
	}
	add(reflect.ValueOf(inputs).Elem())
	return fields, targets
}

// setField stores text in a string or an integer.
func setField(target reflect.Value, text string) error {
	if !target.CanInt() {
		target.SetString(text)
		return nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	target.SetInt(number)
	return err
}
