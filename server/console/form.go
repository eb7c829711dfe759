package console

import (
	"errors"
	"net/http"

	"onekit/internal/sheet"
	"onekit/server/admin"
)

const (
	maxForm   = 64 << 10
	maxUpload = sheet.MaxSize + maxForm
)

// form is one action. A GET shows it, and a POST to the same address runs it.
type form struct {
	Title  string
	Intro  string
	Back   link // where the person came from, and goes afterwards
	Fields []field
	Submit string
	Danger bool
	// Upload adds a file, and a second button that only checks it.
	Upload bool
	// NeedsNote makes the "why" note, which every form has, required.
	NeedsNote bool

	// What the person should see before they decide.
	Kit      *kitPage
	Problems []problemRow

	Note  string
	Error string

	run func(by admin.Operator) (admin.Result, error)
	// after is where to go once it has run, if not Back.
	after func() string
}

type link struct {
	Text, Path string
	Danger     bool
}

type fieldKind string

const (
	textField   fieldKind = "text"
	emailField  fieldKind = "email"
	dateField   fieldKind = "date"
	selectField fieldKind = "select"
	radioField  fieldKind = "radio"
	hiddenField fieldKind = "hidden"
	// factField is hidden too, and stands for what the page shows. So a form that is shown again has the new value.
	factField fieldKind = "fact"
)

type field struct {
	Kind     fieldKind
	Name     string
	Label    string
	Value    string
	Hint     string
	Required bool
	Half     bool // shares its row
	Options  []option
}

type option struct{ Value, Text string }

func (c *console) action(describe func(*visit) (form, error)) func(*visit) error {
	return func(v *visit) error {
		if c.admin.DB.ReadOnly() {
			return errReadOnly
		}
		f, err := describe(v)
		if err != nil {
			return err
		}
		if v.request.Method != http.MethodPost {
			return c.render(v, "form", f.Title, f)
		}
		result, err := f.submit(v)
		if err != nil {
			f.keepTyped(v)
			var status int
			status, f.Error = c.explainError(v, err)
			return c.renderAs(v, status, "form", f.Title, f)
		}
		v.session.flash.Store(&result.Message)
		if f.after != nil {
			return v.redirect(f.after())
		}
		return v.redirect(f.Back.Path)
	}
}

func (f *form) submit(v *visit) (admin.Result, error) {
	limit := int64(maxForm)
	if f.Upload {
		limit = maxUpload
		v.bePatient()
	}
	if err := v.readForm(limit); err != nil {
		return admin.Result{}, err
	}
	by, err := admin.RemoteOperator("console", v.session.name, v.typed("note"))
	if err != nil {
		return admin.Result{}, err
	}
	return f.run(by)
}

// readForm keeps an upload in memory, so that nobody's details are left in a temporary file.
func (v *visit) readForm(limit int64) error {
	v.request.Body = http.MaxBytesReader(v.writer, v.request.Body, limit)
	err := v.request.ParseForm()
	if err == nil {
		err = v.request.ParseMultipartForm(limit)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return admin.Invalidf("the form is over %s KiB", number(int(limit>>10)))
	}
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return admin.Invalidf("the form can't be read: %v", err)
	}
	return nil
}

func (f *form) keepTyped(v *visit) {
	f.Note = v.typed("note")
	for i, field := range f.Fields {
		if field.Kind != factField && v.request.PostForm.Has(field.Name) {
			f.Fields[i].Value = v.typed(field.Name)
		}
	}
}
